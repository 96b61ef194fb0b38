//! The NameNodes of one nameservice, called through whichever is active.

mod calls;
mod files;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use evenkeel_mover::{ClusterError, Event};
use futures_util::stream::{FuturesUnordered, StreamExt};
use prost::Message;
use tokio::time::sleep;

use crate::backoff::Backoff;
use crate::config::{NameNodeAddress, Nameservice};
use crate::events::Events;
use crate::rpc::{CallError, Endpoint, Login, Protocol};

/// A report of 10,000 nodes from a busy NameNode fits in this.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// For calls that take no lock in the NameNode.
const QUICK_TIMEOUT: Duration = Duration::from_secs(8);
/// After this long without an answer, we look whether another NameNode has taken over.
const SUSPICION: Duration = Duration::from_secs(2);
/// How long a call waits for a failover to finish.
const FAILOVER_PATIENCE: Duration = Duration::from_secs(15);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub struct NameNode {
    pub address: NameNodeAddress,
    client: Endpoint,
    balancer: Endpoint,
}

impl NameNode {
    fn endpoint(&self, protocol: Protocol) -> &Endpoint {
        if protocol == Protocol::Client { &self.client } else { &self.balancer }
    }

    /// A standby answers some reads too, so only this question tells.
    async fn check_active(&self) -> Result<(), CallError> {
        const ACTIVE: i32 = 1;
        match self.client.call("getHAServiceState", &(), QUICK_TIMEOUT).await {
            Ok(ACTIVE) => Ok(()),
            Ok(_) => Err(CallError::Transport("it is a standby".into())),
            // There is no HA here.
            Err(error) if error.is("ServiceFailedException") || error.is("RpcNoSuchMethodException") => {
                Ok(())
            }
            Err(error) => Err(error),
        }
    }
}

pub struct NameService {
    pub uri: String,
    namenodes: Vec<NameNode>,
    active: AtomicUsize,
    failovers: AtomicU32,
    standby_backoff: Backoff,
    events: Events,
}

impl NameService {
    /// Finds the active NameNode, without waiting for one to appear.
    pub async fn connect(
        described: Nameservice,
        login: &Arc<Login>,
        events: Events,
    ) -> Result<Self, ClusterError> {
        let alone = described.namenodes.len() == 1;
        let namenode = |address: NameNodeAddress| {
            // The same ports as Hadoop's balancer, which is what firewalls were opened for.
            let rpc = address.service_rpc.as_ref().filter(|_| alone).unwrap_or(&address.rpc).to_string();
            NameNode {
                client: Endpoint::new(login.clone(), rpc.clone(), Protocol::Client),
                balancer: Endpoint::new(login.clone(), rpc, Protocol::Namenode),
                address,
            }
        };
        let service = Self {
            uri: described.uri,
            namenodes: described.namenodes.into_iter().map(namenode).collect(),
            active: AtomicUsize::new(0),
            failovers: AtomicU32::new(0),
            standby_backoff: Backoff::default(),
            events,
        };
        let active = service.find_active().await.map_err(|error| service.explain(error))?;
        service.active.store(active, SeqCst);
        Ok(service)
    }

    pub fn explain(&self, error: CallError) -> ClusterError {
        error.explain(&self.uri)
    }

    pub fn active(&self) -> &NameNode {
        &self.namenodes[self.active.load(SeqCst)]
    }

    pub fn has_standby(&self) -> bool {
        self.namenodes.len() > 1
    }

    pub fn failovers(&self) -> u32 {
        self.failovers.load(SeqCst)
    }

    /// Asks every NameNode, and gives the one that was active a head start.
    async fn find_active(&self) -> Result<usize, CallError> {
        let last = self.active.load(SeqCst);
        let mut answers: FuturesUnordered<_> = (self.namenodes.iter().enumerate())
            .map(|(index, namenode)| async move {
                if index != last {
                    sleep(RETRY_PAUSE).await;
                }
                (index, namenode.check_active().await)
            })
            .collect();
        let mut reasons = Vec::new();
        while let Some((index, answer)) = answers.next().await {
            match answer {
                Ok(()) => return Ok(index),
                Err(error) if !error.may_fail_over() || self.namenodes.len() == 1 => return Err(error),
                Err(error) => reasons.push(format!("{}: {error}", self.namenodes[index].address.rpc)),
            }
        }
        Err(CallError::Transport(reasons.join("; ")))
    }

    async fn follow_active(&self) -> Result<usize, CallError> {
        let before = self.active.load(SeqCst);
        let found = self.find_active().await?;
        if found != before && self.active.compare_exchange(before, found, SeqCst, SeqCst).is_ok() {
            self.failovers.fetch_add(1, SeqCst);
            let address = &self.namenodes[found].address.rpc;
            self.events
                .send(Event::Notice(format!("{} failed over to the NameNode at {address}.", self.uri)));
        }
        Ok(found)
    }

    /// Comes before calls that a standby would answer without complaint.
    pub async fn confirm_active(&self) -> Result<(), CallError> {
        let started = Instant::now();
        while self.namenodes.len() > 1 {
            match self.follow_active().await {
                Err(error) if error.may_fail_over() && started.elapsed() < FAILOVER_PATIENCE => {
                    sleep(RETRY_PAUSE).await;
                }
                outcome => return outcome.map(drop),
            }
        }
        Ok(())
    }

    /// Calls the active NameNode, and again after a lost connection or a failover.
    pub async fn call<R: Message + Default>(
        &self,
        protocol: Protocol,
        method: &str,
        request: &impl Message,
    ) -> Result<R, CallError> {
        let started = Instant::now();
        match self.call_once(protocol, method, request).await {
            Err(error) if error.may_fail_over() && started.elapsed() < CALL_TIMEOUT => {
                self.confirm_active().await?;
                self.call_once(protocol, method, request).await
            }
            outcome => outcome,
        }
    }

    /// For a call that must not be carried out twice.
    pub async fn call_once<R: Message + Default>(
        &self,
        protocol: Protocol,
        method: &str,
        request: &impl Message,
    ) -> Result<R, CallError> {
        let called = self.active.load(SeqCst);
        let superseded = async {
            loop {
                sleep(SUSPICION).await;
                if self.follow_active().await.is_ok_and(|active| active != called) {
                    return;
                }
            }
        };
        tokio::select! {
            reply = self.namenodes[called].endpoint(protocol).call(method, request, CALL_TIMEOUT) => reply,
            () = superseded, if self.namenodes.len() > 1 => Err(CallError::Transport("it stopped answering".into())),
        }
    }

    /// `None` if no standby answers, in which case they are left alone for a while.
    async fn call_standby<R: Message + Default>(
        &self,
        protocol: Protocol,
        method: &str,
        request: &impl Message,
    ) -> Option<R> {
        if self.standby_backoff.is_waiting() {
            return None;
        }
        let active = self.active();
        for standby in self.namenodes.iter().filter(|namenode| !std::ptr::eq(*namenode, active)) {
            if let Ok(reply) = standby.endpoint(protocol).call(method, request, QUICK_TIMEOUT).await {
                return Some(reply);
            }
        }
        self.standby_backoff.start();
        None
    }
}
