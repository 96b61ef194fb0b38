//! This machine's processors, memory and link, from Linux's `/proc` and `/sys`.

use std::fs;
use std::path::Path;

/// Reads a file by its absolute path.
type Files<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Debug, PartialEq)]
pub struct Machine {
    pub name: Option<String>,
    pub ghz: Option<f64>,
    /// Bytes, within a container's limit.
    pub memory: Option<f64>,
    /// Bytes per second.
    pub link: Option<f64>,
}

impl Machine {
    pub fn this() -> Self {
        Self::in_files(&|path| fs::read_to_string(path).ok())
    }

    fn in_files(files: Files) -> Self {
        Self {
            name: files("/proc/sys/kernel/hostname").map(|name| name.trim().to_owned()),
            ghz: ghz(files),
            memory: memory(files),
            link: link(files),
        }
    }
}

/// Those that this process may use, under a container's quota and its set of processors.
pub fn cores() -> Option<f64> {
    std::thread::available_parallelism().ok().map(|cores| cores.get() as f64)
}

fn positive(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite())
}

/// The value in the first line such as `name : value`.
fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| key.trim() == name)
        .map(|it| it.1.trim())
}

/// The nominal clock where it is shown. The present one comes last, because it follows the load.
fn ghz(files: Files) -> Option<f64> {
    let of_first = |file: &str| positive(&files(&format!("/sys/devices/system/cpu/cpu0/{file}"))?);
    let info = files("/proc/cpuinfo").unwrap_or_default();
    let in_name = || positive(field(&info, "model name")?.rsplit_once('@')?.1.strip_suffix("GHz")?);
    of_first("cpufreq/base_frequency")
        .map(|khz| khz / 1e6)
        .or_else(in_name)
        .or_else(|| Some(of_first("acpi_cppc/nominal_freq")? / 1e3))
        .or_else(|| Some(of_first("cpufreq/cpuinfo_max_freq")? / 1e6))
        .or_else(|| Some(positive(field(&info, "cpu MHz")?)? / 1e3))
}

/// The least of the machine's memory and the limits of our control group and those above it.
fn memory(files: Files) -> Option<f64> {
    let mut least = positive(field(&files("/proc/meminfo")?, "MemTotal")?.strip_suffix("kB")?)? * 1024.0;
    for line in files("/proc/self/cgroup").unwrap_or_default().lines() {
        let (root, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, kinds, group] if kinds.split(',').any(|kind| kind == "memory") => {
                ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group)
            }
            _ => continue,
        };
        let limit = |group: &Path| positive(&files(&format!("{root}{}", group.join(file).display()))?);
        least = Path::new(group).ancestors().filter_map(limit).fold(least, f64::min);
    }
    Some(least)
}

/// The fastest interface that has a route. A bond gives its members' sum; a virtual machine may give nothing.
fn link(files: Files) -> Option<f64> {
    let routes = files("/proc/net/route")?;
    let names = routes.lines().skip(1).filter_map(|route| route.split_whitespace().next());
    // These lead to containers, and claim 10 Gbit/s whatever the machine has.
    let outward =
        names.filter(|name| !["docker", "br-", "veth", "cni", "cali"].iter().any(|it| name.starts_with(it)));
    let mbits = outward.filter_map(|name| positive(&files(&format!("/sys/class/net/{name}/speed"))?));
    mbits.reduce(f64::max).map(|mbits| mbits * 1.25e5)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine(files: &[(&str, &str)]) -> Machine {
        Machine::in_files(&|path| files.iter().find(|file| file.0 == path).map(|file| file.1.to_owned()))
    }

    #[test]
    fn the_nominal_clock_a_containers_memory_and_the_outward_link_are_read() {
        let found = machine(&[
            ("/proc/sys/kernel/hostname", "dn1\n"),
            ("/proc/cpuinfo", "model name\t: Xeon(R) CPU E5-2630 v4 @ 2.20GHz\ncpu MHz\t\t: 1200.000\n"),
            ("/proc/meminfo", "MemTotal:       67108864 kB\n"),
            ("/proc/self/cgroup", "0::/pod/datanode\n"),
            ("/sys/fs/cgroup/pod/datanode/memory.max", "max\n"),
            ("/sys/fs/cgroup/pod/memory.max", "8589934592\n"),
            ("/proc/net/route", "Iface\tDestination\neth0\t00000000\ndocker0\t000011AC\n"),
            ("/sys/class/net/eth0/speed", "1000\n"),
            ("/sys/class/net/docker0/speed", "10000\n"),
        ]);
        let expected = Machine {
            name: Some("dn1".into()),
            ghz: Some(2.2),
            memory: Some(8589934592.0),
            link: Some(1.25e8),
        };
        assert_eq!(found, expected);
    }

    #[test]
    fn a_virtual_machine_with_the_older_control_groups_gives_what_it_has() {
        let found = machine(&[
            ("/proc/cpuinfo", "model name\t: EPYC 7R13\ncpu MHz\t\t: 2650.000\n"),
            ("/proc/meminfo", "MemTotal: 4096 kB\n"),
            ("/proc/self/cgroup", "5:cpu,cpuacct:/\n4:memory:/docker/1f\n"),
            ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "1048576\n"),
            ("/proc/net/route", "Iface\nens5\t00000000\n"),
            ("/sys/class/net/ens5/speed", "-1\n"),
        ]);
        assert_eq!(found, Machine { name: None, ghz: Some(2.65), memory: Some(1048576.0), link: None });
    }
}
