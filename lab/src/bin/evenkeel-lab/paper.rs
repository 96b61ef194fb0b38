//! The nine nodes of Yang et al., "A Load Balancing Method Based on Node Features in a Heterogeneous Hadoop
//! Cluster".

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hardware {
    pub cores: u32,
    pub cpu_ghz: f64,
    pub memory_gb: u32,
    pub memory_ghz: f64,
}

impl Hardware {
    /// The node table's header for [`Self::cells`].
    pub const COLUMNS: &str = "cores,cpu_ghz,memory,memory_ghz";

    pub const fn new(cores: u32, cpu_ghz: f64, memory_gb: u32, memory_ghz: f64) -> Self {
        Self { cores, cpu_ghz, memory_gb, memory_ghz }
    }

    pub fn cells(&self) -> String {
        format!("{},{},{} GB,{}", self.cores, self.cpu_ghz, self.memory_gb, self.memory_ghz)
    }
}

pub struct Pc {
    pub name: &'static str,
    pub rack: &'static str,
    pub capacity_gib: f64,
    pub used_gib: f64,
    pub hardware: Hardware,
}

const fn pc(
    name: &'static str,
    rack: &'static str,
    capacity_gib: f64,
    used_gib: f64,
    hardware: Hardware,
) -> Pc {
    Pc { name, rack, capacity_gib, used_gib, hardware }
}

pub const PAPER: [Pc; 9] = [
    pc("pc1", "/r1", 80.0, 23.3, Hardware::new(4, 3.5, 4, 1.6)),
    pc("pc2", "/r1", 60.0, 11.6, Hardware::new(4, 3.5, 4, 1.6)),
    pc("pc3", "/r2", 40.0, 37.8, Hardware::new(4, 3.5, 4, 1.6)),
    pc("pc4", "/r2", 40.0, 22.4, Hardware::new(4, 3.5, 4, 1.6)),
    pc("pc5", "/r2", 70.0, 56.7, Hardware::new(2, 2.1, 3, 1.6)),
    pc("pc6", "/r2", 60.0, 13.7, Hardware::new(2, 2.6, 2, 1.333)),
    pc("pc7", "/r3", 30.0, 12.3, Hardware::new(2, 2.6, 2, 1.333)),
    pc("pc8", "/r3", 40.0, 15.9, Hardware::new(2, 2.0, 2, 1.333)),
    pc("pc9", "/r3", 50.0, 44.2, Hardware::new(2, 2.2, 1, 1.333)),
];
