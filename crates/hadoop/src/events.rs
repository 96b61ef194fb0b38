//! The way from the tasks that talk to Hadoop back to the mover's thread.

use std::sync::mpsc::{Receiver, Sender, channel};

use evenkeel_mover::Event;

#[derive(Clone)]
pub struct Events(Sender<Event>);

impl Events {
    pub fn channel() -> (Self, Receiver<Event>) {
        let (sender, receiver) = channel();
        (Self(sender), receiver)
    }

    pub fn send(&self, event: Event) {
        // Nobody listens once the cluster is dropped.
        let _ = self.0.send(event);
    }
}
