//! Sorts files into sets and rules as a walk meets them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::marks::{LEFT_ALONE, Mark, NONE};
use super::{Coverage, DataOptions, DataSet, File, Marks, Scan, is_under, outermost, with_ancestors};
use crate::quantity::quoted;
use crate::survey::Makeup;
use crate::{Block, NodeId, Rules, Snapshot, Topology, Wish, human};

/// With more of the data in use than this, there is too little else to exchange it for.
const MOST_IN_USE: f64 = 0.9;

/// What is said of one path. For a file, the nearest path that says a thing decides it.
#[derive(Clone, Copy, Default)]
struct Said {
    set: Option<u16>,
    rule: Option<u16>,
    is_read: bool,
}

pub struct Scanner<'a> {
    snapshot: &'a Snapshot,
    topology: Topology,
    options: &'a DataOptions,
    said: FxHashMap<&'a str, Said>,
    /// The paths that the user or a rule names.
    named: BTreeSet<&'a String>,
    /// The set of files in use, and the time since which they were touched.
    recent: Option<(u16, u64)>,
    scan: Scan,
    marks: Marks,
    makeups: Vec<Makeup>,
    /// The bytes under each path that is left alone.
    left_alone: FxHashMap<&'a str, u64>,
}

impl<'a> Scanner<'a> {
    /// `horizons` has, for each pool, the highest generation that any listing has shown so far.
    pub fn new(snapshot: &'a Snapshot, options: &'a DataOptions, rules: &'a Rules, horizons: &[u64]) -> Self {
        let mut scanner = Self {
            snapshot,
            topology: Topology::of(snapshot),
            options,
            said: FxHashMap::default(),
            named: BTreeSet::new(),
            recent: None,
            scan: Scan::default(),
            marks: Marks::default(),
            makeups: Vec::new(),
            left_alone: FxHashMap::default(),
        };
        let wished =
            |wanted| rules.paths.iter().filter(move |(_, wish)| **wish == wanted).map(|(path, _)| path);
        let balances_all = options.paths.is_empty() && !options.only_labels;
        options.paths.iter().for_each(|path| scanner.add_set(path));
        for path in options.hot.iter().chain(wished(Wish::Hot)).filter(|_| !options.only_labels) {
            if balances_all && options.follows_speed {
                scanner.add_set(path);
                scanner.say(path).rule = Some(NONE);
            } else {
                let is_asked_for =
                    options.paths.iter().any(|asked| is_under(path, asked) || is_under(asked, path));
                scanner.say(path).rule = Some(if is_asked_for { NONE } else { LEFT_ALONE });
            }
        }
        for (path, wish) in &rules.paths {
            if let Wish::ReadOn(label) = wish {
                scanner.add_partition(path, label, rules);
            }
        }
        for path in options.leave.iter().chain(&options.leave_if_present).chain(wished(Wish::LeftAlone)) {
            scanner.say(path).rule = Some(LEFT_ALONE);
        }
        if let Some(in_use) = options.in_use.as_ref().filter(|_| balances_all) {
            scanner.recent =
                Some((scanner.scan.sets.len() as u16, in_use.since.as_millisecond().max(0) as u64));
            scanner.scan.sets.push(DataSet::default());
            in_use.read.iter().for_each(|path| scanner.said.entry(path).or_default().is_read = true);
        }
        scanner.makeups.resize_with(scanner.scan.sets.len(), Makeup::default);
        scanner.marks.horizons =
            (0..snapshot.pools.len()).map(|at| horizons.get(at).copied().unwrap_or(0)).collect();
        scanner
    }

    fn say(&mut self, path: &'a String) -> &mut Said {
        self.named.insert(path);
        self.said.entry(path).or_default()
    }

    fn add_set(&mut self, path: &'a String) {
        let next = self.scan.sets.len() as u16;
        if *self.say(path).set.get_or_insert(next) == next {
            self.scan.sets.push(DataSet { path: Some(path.clone()), ..DataSet::default() });
        }
    }

    fn add_partition(&mut self, path: &'a String, label: &str, rules: &Rules) {
        let hosts: BTreeSet<String> =
            rules.partitions.get(label).into_iter().flatten().map(|host| host.to_lowercase()).collect();
        let nodes: Vec<NodeId> = (self.snapshot.nodes_by_id())
            .filter(|(_, node)| node.in_service() && node.names().any(|name| hosts.contains(&name)))
            .map(|(id, _)| id)
            .collect();
        self.say(path).rule = Some(self.scan.coverage.len() as u16);
        self.scan.coverage.push(Coverage {
            path: path.clone(),
            label: label.to_owned(),
            held: nodes.iter().map(|&node| (node, 0)).collect(),
            ..Coverage::default()
        });
        self.marks.partitions.push(nodes);
    }

    /// The paths to walk, of which none lies inside another.
    pub fn roots(&self) -> Vec<String> {
        if self.recent.is_some() { vec!["/".to_owned()] } else { outermost(self.named.iter().copied()) }
    }

    pub fn add(&mut self, file: &File) {
        let (mut said, mut ruling_path) = (Said::default(), "");
        for (&path, above) in with_ancestors(&file.path).filter_map(|path| self.said.get_key_value(path)) {
            if said.rule.is_none() {
                ruling_path = path;
            }
            said = Said {
                set: said.set.or(above.set),
                rule: said.rule.or(above.rule),
                is_read: said.is_read || above.is_read,
            };
        }
        let rule = said.rule.unwrap_or(NONE);
        let recent =
            self.recent.filter(|&(_, since)| said.is_read || file.touched.is_some_and(|at| at >= since));
        let set = said.set.or(recent.map(|(set, _)| set)).filter(|_| rule != LEFT_ALONE).unwrap_or(NONE);
        if (set, rule) == (NONE, NONE) {
            return;
        }
        if let Some(set) = self.scan.sets.get_mut(usize::from(set)) {
            set.files += 1;
        }
        if rule == LEFT_ALONE {
            *self.left_alone.entry(ruling_path).or_default() +=
                file.blocks.iter().map(|it| it.bytes).sum::<u64>();
        }
        // A growing block is complete in some later listing, under the same generation.
        file.growing.into_iter().for_each(|key| self.marks.insert(key, Mark { set: NONE, rule }));
        for block in &file.blocks {
            let rule = if rule < LEFT_ALONE { self.cover(rule, block) } else { rule };
            self.marks.insert(block.key, Mark { set, rule });
            if set != NONE {
                self.count(set, block);
            }
        }
    }

    fn count(&mut self, at: u16, block: &Block) {
        let set = &mut self.scan.sets[usize::from(at)];
        set.blocks += 1;
        set.bytes += block.bytes;
        for &replica in &block.replicas {
            let (bytes, set) = (block.stored_bytes(replica), &mut self.scan.sets[usize::from(at)]);
            set.largest_replica_bytes = set.largest_replica_bytes.max(bytes);
            self.scan.add(at, replica.node, replica.storage, bytes as i64);
        }
        self.makeups[usize::from(at)].add_whole(block, &self.topology);
    }

    /// Gives the rule that holds for this block.
    fn cover(&mut self, rule: u16, block: &Block) -> u16 {
        let coverage = &mut self.scan.coverage[usize::from(rule)];
        coverage.exists = true;
        if block.stripe.is_some() {
            coverage.erasure_coded_bytes += block.bytes;
            return NONE;
        }
        coverage.blocks += 1;
        coverage.bytes += block.bytes;
        let mut is_inside = false;
        for node in self.marks.inside(usize::from(rule), block) {
            let place = coverage.held.partition_point(|&(held, _)| held < node);
            coverage.held[place].1 += block.bytes;
            is_inside = true;
        }
        if !is_inside {
            coverage.blocks_outside += 1;
            coverage.bytes_outside += block.bytes;
        }
        rule
    }

    /// The named paths in which the walk met no block. Only the NameNode can tell whether they exist.
    pub fn unseen(&self) -> Vec<&'a String> {
        let is_seen = |path: &String| {
            self.left_alone.contains_key(path.as_str())
                || self.scan.sets.iter().any(|set| set.path.as_ref() == Some(path) && set.files > 0)
                || self.scan.coverage.iter().any(|coverage| coverage.path == *path && coverage.exists)
        };
        self.named.iter().copied().filter(|path| !is_seen(path)).collect()
    }

    /// `missing` are those of [`unseen`](Self::unseen) that do not exist.
    pub fn finish(mut self, missing: &[&String]) -> Scan {
        let holds_blocks = |(path, said): (&&str, &Said)| {
            said.rule.is_some_and(|rule| rule != NONE) && !missing.iter().any(|it| it == path)
        };
        if !self.said.iter().any(holds_blocks) {
            self.marks.horizons.clear();
        }
        for coverage in &mut self.scan.coverage {
            coverage.exists = !missing.contains(&&coverage.path);
        }
        for (set, makeup) in self.scan.sets.iter_mut().zip(&self.makeups) {
            set.makeup = makeup.classes();
        }
        self.drop_recent_unless_it_helps();
        let mut left_alone: Vec<_> = self.left_alone.into_iter().collect();
        left_alone.sort_unstable();
        let held = left_alone
            .iter()
            .map(|(path, bytes)| format!("{} is left alone ({}).", quoted(path), human::bytes(*bytes)));
        let absent = missing
            .iter()
            .filter(|path| !self.options.leave_if_present.contains(path))
            .map(|path| format!("{} does not exist, and is passed over.", quoted(path)));
        self.scan.notes.extend(held.chain(absent));
        self.marks.sets = self.scan.sets.len() as u16;
        self.marks.seal();
        Scan { marks: Arc::new(self.marks), ..self.scan }
    }

    fn drop_recent_unless_it_helps(&mut self) {
        let Some((at, _)) = self.recent else { return };
        let at = usize::from(at);
        let in_use: u64 = self.scan.used.values().filter_map(|used| used.get(at)).sum();
        let all: u64 =
            self.snapshot.nodes.iter().filter(|node| node.in_service()).map(|node| node.used()).sum();
        if in_use as f64 > MOST_IN_USE * all as f64 {
            let note = "Fast nodes cannot hold their share, and nearly all data is recent, so none is put first. \
                        Shorten --hot-age, or name paths with --hot.";
            self.scan.notes.push(note.to_owned());
        } else if in_use > 0 {
            return;
        }
        self.scan.sets.truncate(at);
        self.scan.used.values_mut().for_each(|used| used.truncate(at));
    }
}
