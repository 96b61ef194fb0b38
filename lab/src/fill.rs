//! Adds a chosen number of bytes to each node, laid out as Hadoop's default placement would.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::files::NewFile;
use crate::{Contents, Lab};

/// Data to add to a lab.
#[derive(Clone, Debug)]
pub struct Fill {
    bytes: Vec<(String, u64)>,
    folder: String,
    seed: u64,
    replication: Option<usize>,
    file_size: Option<u64>,
    contents: Contents,
}

impl Fill {
    /// Raises each named node's `dfsUsed` by this much, to within a file or two.
    pub fn new(bytes: impl IntoIterator<Item = (impl ToString, u64)>) -> Self {
        let bytes = bytes.into_iter().filter(|(_, bytes)| *bytes > 0);
        let bytes = bytes.map(|(name, bytes)| (name.to_string(), bytes)).collect();
        Self {
            bytes,
            folder: "/data".into(),
            seed: 1,
            replication: None,
            file_size: None,
            contents: Contents::Noise,
        }
    }

    /// Where the files go: `/data` by default. They take the folder's storage policy.
    pub fn folder(self, folder: impl Into<String>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub fn replication(self, replication: usize) -> Self {
        Self { replication: Some(replication), ..self }
    }

    pub fn contents(self, contents: Contents) -> Self {
        Self { contents, ..self }
    }

    /// One block by default. All blocks of a file share their nodes.
    pub fn file_size(self, bytes: u64) -> Self {
        Self { file_size: Some(bytes), ..self }
    }
}

impl Lab {
    /// Writes the files, waits until the NameNode's figures are current, and returns their paths.
    pub fn fill(&self, fill: &Fill) -> Result<Vec<String>> {
        let bytes = fill.file_size.unwrap_or(self.spec.block_size);
        let replication = fill.replication.unwrap_or(self.spec.replication);
        ensure!(bytes > 0 && replication > 0, "a fill's file size and replication must be above zero");
        // Four bytes of checksum for every 512 count as used.
        let footprint = bytes + bytes / 128;
        let mut quotas = Vec::new();
        for (name, wanted) in &fill.bytes {
            let node = self.datanode(name)?.spec;
            ensure!(*wanted <= node.capacity(), "{name} cannot hold {wanted} bytes; ask for fewer");
            quotas.push(Quota::new(
                &node.rack,
                node.upgrade_domain,
                ((wanted + footprint / 2) / footprint) as i64,
            ));
        }
        let layout = place(&mut quotas, replication, fill.seed);
        for ((name, _), quota) in fill.bytes.iter().zip(&quotas) {
            ensure!(
                quota.left.abs() <= replication as i64,
                "{name} would be {} files off its fill, as {replication} replicas need distinct nodes and two \
                 racks; spread the bytes more evenly or lower the replication",
                quota.left.abs()
            );
        }
        let taken: BTreeSet<_> = self.list(&fill.folder, false)?.into_iter().map(|file| file.path).collect();
        let taken: BTreeSet<_> = taken.iter().filter_map(|path| path.rsplit('/').next()).collect();
        let names = (0..).map(|number| format!("f{number:05}")).filter(|name| !taken.contains(name.as_str()));
        let files: Vec<_> = (layout.iter().zip(names))
            .map(|(holders, name)| NewFile {
                path: format!("{}/{name}", fill.folder),
                contents: fill.contents,
                bytes,
                replication,
                nodes: holders.iter().map(|&node| fill.bytes[node].0.as_str()).collect(),
            })
            .collect();
        self.write_files(&files)?;
        Ok(files.into_iter().map(|file| file.path).collect())
    }
}

struct Quota {
    rack: String,
    /// Node group and upgrade domain: no two replicas may share either.
    exclusive: [Option<String>; 2],
    left: i64,
}

impl Quota {
    fn new(location: &str, upgrade_domain: Option<String>, files: i64) -> Self {
        let rack = location.split('/').nth(1).unwrap_or_default();
        let group = (location.matches('/').count() > 1).then(|| location.to_owned());
        Self { rack: rack.into(), exclusive: [group, upgrade_domain], left: files }
    }

    fn clashes_with(&self, other: &Self) -> bool {
        self.exclusive.iter().zip(&other.exclusive).any(|(ours, theirs)| ours.is_some() && ours == theirs)
    }
}

/// Chooses each file's nodes, using up the quotas.
fn place(quotas: &mut [Quota], replication: usize, seed: u64) -> Vec<Vec<usize>> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let files = quotas.iter().map(|quota| quota.left).sum::<i64>() / replication as i64;
    let mut layout = Vec::new();
    for files_after in (0..files).rev() {
        let mut holders = Vec::new();
        while holders.len() < replication {
            let best = candidates(quotas, &holders, replication, files_after);
            let Ok(&node) = best.choose_weighted(&mut random, |&node| quotas[node].left.max(1)) else {
                holders.iter().for_each(|&node| quotas[node].left += 1);
                return layout;
            };
            quotas[node].left -= 1;
            holders.push(node);
        }
        layout.push(holders);
    }
    layout
}

/// The nodes that are equally fit to take a file's next replica.
fn candidates(quotas: &[Quota], holders: &[usize], replication: usize, files_after: i64) -> Vec<usize> {
    let mut rack_left = BTreeMap::new();
    for quota in quotas {
        *rack_left.entry(&quota.rack).or_insert(0) += quota.left;
    }
    let in_rack = |rack: &String| holders.iter().filter(|&&node| quotas[node].rack == *rack).count();
    let most_per_rack = if rack_left.len() > 1 { (replication - 1).max(1) } else { replication };
    let racks_used = rack_left.keys().filter(|rack| in_rack(rack) > 0).count();
    let allowed = (0..quotas.len()).filter(|node| {
        let quota = &quotas[*node];
        !holders.contains(node)
            && in_rack(&quota.rack) < most_per_rack
            && !holders.iter().any(|&holder| quotas[holder].clashes_with(quota))
    });
    // A node or rack that the remaining files could not fill goes first; then the wish for exactly two racks.
    let rank = |&node: &usize| {
        let Quota { rack, left, .. } = &quotas[node];
        let rack_is_behind = rack_left[rack] > most_per_rack as i64 * files_after;
        (*left > 0, (left - files_after).max(0), rack_is_behind, racks_used < 2 || in_rack(rack) > 0)
    };
    let best = allowed.clone().map(|node| rank(&node)).max();
    allowed.filter(|node| Some(rank(node)) == best).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meets_lopsided_quotas_with_every_file_in_two_racks_or_more() {
        for seed in 0..50 {
            let files = [135, 135, 36, 36, 36, 12, 36, 36, 60];
            let mut quotas: Vec<_> = files
                .iter()
                .enumerate()
                .map(|(i, &files)| Quota::new(&format!("/r{}", i % 3), None, files))
                .collect();
            for holders in place(&mut quotas, 3, seed) {
                assert_eq!(holders.iter().collect::<BTreeSet<_>>().len(), 3);
                assert!(holders.iter().map(|node| node % 3).collect::<BTreeSet<_>>().len() >= 2);
            }
            assert!(quotas.iter().all(|quota| quota.left.abs() <= 1), "seed {seed}");
        }
    }
}
