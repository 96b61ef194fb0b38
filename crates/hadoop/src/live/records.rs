//! Small texts kept in HDFS.

use evenkeel_mover::{ClusterError, ErrorKind};

use super::session::Session;

impl Session {
    pub async fn record(&self, _name: &str) -> Result<Option<String>, ClusterError> {
        Ok(None)
    }

    pub async fn set_record(&self, name: &str, _text: Option<&str>) -> Result<(), ClusterError> {
        Err(ClusterError::new(ErrorKind::Other, format!("This release cannot keep {name} in HDFS yet.")))
    }
}
