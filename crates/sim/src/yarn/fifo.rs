//! FifoScheduler: the oldest application takes all that fits, and later ones take what is left.

use super::books::Books;
use super::nodes::UNLABELLED;
use super::policy::{Outlook, Policy, QueueId};
use super::{AppId, AppSpec, Container, NodeId, Resources};

#[derive(Default)]
pub(super) struct Fifo {
    /// The applications that want something, oldest first.
    asking: Vec<AppId>,
}

impl Policy for Fifo {
    fn place(&mut self, _: &Books, _: &AppSpec) -> Result<QueueId, String> {
        Ok(0)
    }

    fn path(&self, _: QueueId) -> &str {
        "default"
    }

    fn admitted(&mut self, _: &Books, _: AppId, _: QueueId, _: &AppSpec) {}

    fn asked(&mut self, books: &Books, app: AppId, _: usize, _: u32) {
        match (self.asking.binary_search(&app), books.apps[app as usize].pending != Resources::NONE) {
            (Err(at), true) => self.asking.insert(at, app),
            (Ok(at), false) => drop(self.asking.remove(at)),
            _ => {}
        }
    }

    fn offer(&mut self, books: &mut Books, node: NodeId, grants: &mut Vec<Container>) -> Outlook {
        let mut at = 0;
        while let Some(&app) = self.asking.get(at).filter(|_| books.nodes.has_room(node)) {
            fill(books, app, node, grants);
            if books.apps[app as usize].pending == Resources::NONE {
                self.asking.remove(at);
            } else {
                at += 1;
            }
        }
        Outlook::NodeStalled
    }

    fn headroom(&mut self, books: &Books, _: AppId) -> Resources {
        let cluster = &books.nodes.partitions[UNLABELLED];
        cluster.size - cluster.used
    }
}

fn fill(books: &mut Books, app: AppId, node: NodeId, grants: &mut Vec<Container>) {
    let rack = books.nodes.all[node as usize].rack;
    for index in 0..books.apps[app as usize].asks.len() {
        let before = grants.len();
        loop {
            let ask = &books.apps[app as usize].asks[index];
            if ask.total == 0 {
                break;
            }
            if !books.fits(ask.size, node) {
                if grants.len() == before {
                    return;
                }
                break;
            }
            let locality = ask.best_on(node, rack);
            grants.push(books.grant(app, index, node, locality));
        }
    }
}
