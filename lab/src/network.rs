//! Hosts with slow disks and links of their own, made of network namespaces. Needs root and iproute2.
//!
//! No namespace has a name: each lasts as long as its processes, so nothing is left however the lab ends.

use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::distribution::{Distribution, run};
use crate::{DEFAULT_VERSION, Lab, YARN_VERSION};

/// Where the hosts reach the lab's own namespace, which has the NameNode and the balancers.
const HUB: &str = "10.77.0.1";
const MOST_HOSTS: usize = 250;
/// Holds the namespace that the process was started in, once it has left it.
const LEFT_NAMESPACE: &str = "EVENKEEL_LAB_LEFT_NAMESPACE";

/// With equal windows and a queue that never drops, streams take turns at a disk. The windows are small, as
/// the rates are, or a whole block would vanish into a socket's buffer.
const HOST_SETUP: &str = "
    ip link set lo mtu 1500 up
    ip link set eth0 up
    ip link add name disk type ifb
    ip link set disk up
    echo reno > /proc/sys/net/ipv4/tcp_congestion_control
    echo 4096 32768 32768 > /proc/sys/net/ipv4/tcp_wmem
    echo 4096 32768 32768 > /proc/sys/net/ipv4/tcp_rmem";

/// A host's speeds, in bytes a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Speeds {
    /// Over all that the DataNode's data port sends, to its own host or to others.
    pub disk: u64,
    /// In each direction, over data alone, so that heartbeats never queue.
    pub link: u64,
}

#[derive(Debug)]
pub(crate) struct Host {
    name: String,
    address: String,
    /// The hub's end of the host's link.
    socket: String,
    speeds: Speeds,
    /// Keeps the namespaces alive until its input closes.
    keeper: Child,
}

/// Hosts on one bridge. Give it to [`Spec::network`](crate::Spec::network).
#[derive(Debug)]
pub struct Network {
    hosts: Vec<Host>,
}

impl Network {
    /// Starts this program again in an empty network namespace, unless that has been done. Call it first.
    pub fn isolate_process(with_yarn: bool) -> Result<()> {
        if is_isolated()? {
            return Ok(());
        }
        ensure!(fs::metadata("/proc/self")?.uid() == 0, "rate-limited hosts need root; run this with sudo");
        for (program, package) in
            [("ip", "iproute2"), ("tc", "iproute2"), ("unshare", "util-linux"), ("nsenter", "util-linux")]
        {
            if Command::new(program).arg("-V").output().is_err_and(|it| it.kind() == ErrorKind::NotFound) {
                bail!("rate-limited hosts need `{program}`; install {package}");
            }
        }
        // Maven can reach nothing afterwards.
        Distribution::prepare(DEFAULT_VERSION, false)?;
        if with_yarn {
            Distribution::prepare(YARN_VERSION, false)?;
            Distribution::prepare_yarn(YARN_VERSION, false)?;
        }
        let mut again = Command::new("unshare");
        again.arg("--net").arg(env::current_exe()?).args(env::args_os().skip(1));
        Err(again.env(LEFT_NAMESPACE, fs::read_link("/proc/self/ns/net")?).exec().into())
    }

    /// The hosts run at full speed until [`Lab::limit_hosts`]. One process can have one network.
    pub fn new(hosts: impl IntoIterator<Item = (String, Speeds)>) -> Result<Self> {
        ensure!(is_isolated()?, "this would change the machine's network; call Network::isolate_process");
        let hub = format!(
            "ip link set lo up
             ip link add name hub type bridge
             ip address add {HUB}/24 dev hub
             ip link set hub up"
        );
        run(&mut shell(&hub))?;
        let hosts = hosts.into_iter().enumerate().map(|(i, (name, speeds))| Host::new(i, name, speeds));
        Ok(Self { hosts: hosts.collect::<Result<_>>()? })
    }

    /// That of a node's host, or the hub's for a daemon that has none.
    pub(crate) fn address_of(&self, node: Option<&str>) -> &str {
        node.and_then(|name| self.host(name)).map_or(HUB, |host| &host.address)
    }

    pub(crate) fn host(&self, name: &str) -> Option<&Host> {
        self.hosts.iter().find(|host| host.name == name)
    }
}

impl Host {
    fn new(number: usize, name: String, speeds: Speeds) -> Result<Self> {
        ensure!(number < MOST_HOSTS, "a network has room for {MOST_HOSTS} hosts; ask for fewer");
        let mut keeper = Command::new("unshare");
        keeper.args(["--net", "--uts", "sh", "-ec"]);
        keeper.arg(r#"echo "$0" > /proc/sys/kernel/hostname; echo; read -r _"#).arg(&name);
        let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn()?;
        let (address, socket) = (format!("10.77.0.{}", number + 2), format!("host{number}"));
        let mut host = Self { name, address, socket, speeds, keeper };
        // Until it speaks, the keeper may still be in our namespace.
        let spoke = host.keeper.stdout.take().and_then(|mut output| output.read_exact(&mut [0]).ok());
        spoke.with_context(|| format!("cannot make namespaces for {}; allow CAP_SYS_ADMIN", host.name))?;
        let Self { address, socket, keeper, .. } = &host;
        run(&mut shell(&format!(
            "ip link add name {socket} type veth peer name eth0 netns {}
             ip link set {socket} master hub up",
            keeper.id()
        )))?;
        host.run(&format!("ip address add {address}/24 dev eth0 {HOST_SETUP}"))?;
        Ok(host)
    }

    /// The same command, run on this host. Any daemon can be put there so.
    pub fn enter(&self, command: &Command) -> Command {
        let mut entered = Command::new("nsenter");
        entered.arg(format!("--target={}", self.keeper.id())).args(["--net", "--uts"]);
        entered.arg(command.get_program()).args(command.get_args()).process_group(0);
        if let Some(folder) = command.get_current_dir() {
            entered.current_dir(folder);
        }
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => entered.env(name, value),
                None => entered.env_remove(name),
            };
        }
        entered
    }

    fn run(&self, script: &str) -> Result<()> {
        run(&mut self.enter(&shell(script))).map(drop)
    }

    /// `disk_port` is this host's data port, and `link_ports` are all in the cluster that carry data.
    fn limit(&self, disk_port: u16, link_ports: &[u16]) -> Result<()> {
        let mut script =
            format!("tc qdisc add dev disk root tbf rate {}bps burst 32k limit 16m\n", self.speeds.disk);
        for device in ["lo", "eth0"] {
            script += &format!(
                "tc qdisc add dev {device} clsact
                 tc filter add dev {device} egress protocol ip u32 match ip sport {disk_port} 0xffff \
                 action mirred egress redirect dev disk\n"
            );
        }
        self.run(&(script + &self.link_limit("eth0", link_ports)))?;
        run(&mut shell(&self.link_limit(&self.socket, link_ports))).map(drop)
    }

    fn link_limit(&self, device: &str, ports: &[u16]) -> String {
        let mut script = format!(
            "tc qdisc add dev {device} root handle 1: htb
             tc class add dev {device} parent 1: classid 1:1 htb rate {}bps burst 8k cburst 8k quantum 1514\n",
            self.speeds.link
        );
        for port in ports {
            for end in ["sport", "dport"] {
                script += &format!(
                    "tc filter add dev {device} parent 1: protocol ip u32 match ip {end} {port} 0xffff flowid 1:1\n"
                );
            }
        }
        script
    }

    fn lift_limits(&self) -> Result<()> {
        self.run(
            "tc qdisc del dev lo clsact
             tc qdisc del dev eth0 clsact
             tc qdisc del dev eth0 root
             tc qdisc del dev disk root",
        )?;
        run(&mut shell(&format!("tc qdisc del dev {} root", self.socket))).map(drop)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.keeper.kill();
        let _ = self.keeper.wait();
    }
}

impl Lab {
    /// Holds every host to its speeds while `work` runs. Fills and censuses are quicker outside it.
    pub fn limit_hosts<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let network = self.spec.network.as_ref().context("this lab has no hosts; use Spec::network")?;
        let port = |host: &Host| Ok(self.node_address(&host.name)?.transfer_port);
        let mut ports = network.hosts.iter().map(port).collect::<Result<Vec<_>>>()?;
        ports.extend(self.yarn.iter().flat_map(|yarn| yarn.shuffle_ports()));
        network.hosts.iter().zip(&ports).try_for_each(|(host, &port)| host.limit(port, &ports))?;
        let result = work();
        network.hosts.iter().try_for_each(Host::lift_limits)?;
        result
    }
}

fn is_isolated() -> Result<bool> {
    let now = fs::read_link("/proc/self/ns/net").context("rate-limited hosts need Linux")?;
    Ok(env::var_os(LEFT_NAMESPACE).is_some_and(|left| left != now))
}

fn shell(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]);
    shell
}
