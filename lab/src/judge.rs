//! Says whether anything that was done between two censuses harmed the data.

use std::collections::{BTreeSet, HashMap};

use crate::{Block, Census, Lab, Replica};

/// Hadoop's default `dfs.namenode.upgrade.domain.factor`: more domains than this protect nothing.
const UPGRADE_DOMAINS_NEEDED: usize = 3;

/// One line for each way in which a file of `before` is worse off in `after`.
pub fn harm(before: &Census, after: &Census) -> Vec<String> {
    let later: HashMap<_, _> =
        after.files.iter().map(|file| ((file.nameservice, &file.path), file)).collect();
    let mut found = Vec::new();
    for old in &before.files {
        let path = &old.path;
        let Some(new) = later.get(&(old.nameservice, path)) else {
            found.push(format!("{path} is gone"));
            continue;
        };
        if new.checksum.is_none() {
            found.push(format!("{path} could not be read"));
        } else if old.checksum.is_none() {
            found.push(format!("{path} has no earlier checksum to compare with"));
        } else if (new.checksum, new.length, new.blocks.len()) != (old.checksum, old.length, old.blocks.len())
        {
            found.push(format!("{path} has different content"));
        }
        for (was, is) in old.blocks.iter().zip(&new.blocks) {
            for loss in losses(was, is, old.replication) {
                found.push(format!(
                    "block {} of {path} {loss}: {:?} became {:?}",
                    was.id,
                    was.nodes(),
                    is.nodes()
                ));
            }
        }
    }
    found
}

fn distinct<'a, T: Ord>(block: &'a Block, key: impl Fn(&'a Replica) -> T) -> usize {
    block.replicas.iter().map(key).collect::<BTreeSet<_>>().len()
}

pub(crate) fn losses(was: &Block, is: &Block, replication: usize) -> Vec<&'static str> {
    let indices = |block| distinct(block, |replica| replica.index);
    // What a block had beyond its due, the NameNode may take away.
    let due = if was.is_striped() { indices(was) } else { replication };
    let fell = |count: &dyn Fn(&Block) -> usize| count(is) < count(was).min(due);
    let domains = |block: &Block| {
        distinct(block, |replica| replica.upgrade_domain.as_ref().unwrap_or(&replica.node))
            .min(UPGRADE_DOMAINS_NEEDED)
    };
    let storage = |block: &Block| {
        let mut types: Vec<_> = block.replicas.iter().map(|replica| replica.storage).collect();
        types.sort();
        types
    };
    let has_groups = was.replicas.iter().any(|replica| replica.rack.matches('/').count() > 1);
    [
        (fell(&|block| block.nodes().len()), "is on fewer nodes"),
        (indices(is) < indices(was) && was.is_striped(), "lost a block of its group"),
        (fell(&|block| block.racks().len()), "is in fewer racks"),
        (has_groups && fell(&|block| distinct(block, |replica| &replica.rack)), "is in fewer node groups"),
        (
            was.replicas.iter().any(|r| r.upgrade_domain.is_some()) && fell(&domains),
            "is in fewer upgrade domains",
        ),
        (
            was.is_striped() && is.most_in_one_rack() > was.most_in_one_rack(),
            "has more of its group in one rack",
        ),
        (was.replicas.len() == is.replicas.len() && storage(was) != storage(is), "changed storage type"),
    ]
    .into_iter()
    .filter_map(|(happened, loss)| happened.then_some(loss))
    .collect()
}

/// Panics with the first few findings of [`harm`], if there are any.
#[track_caller]
pub fn assert_unharmed(before: &Census, after: &Census) {
    assert!(!before.files.is_empty(), "the first census has no files, so there is nothing to judge");
    let found = harm(before, after);
    assert!(
        found.is_empty(),
        "{} findings of harm:\n{}",
        found.len(),
        found[..found.len().min(10)].join("\n")
    );
}

impl Lab {
    /// Lets the cluster settle, takes a census, judges it against `before`, and returns it.
    #[track_caller]
    pub fn assert_unharmed(&self, before: &Census) -> Census {
        let after = self.settle().and_then(|()| self.census()).expect("the cluster settles and can be read");
        assert_unharmed(before, &after);
        after
    }
}
