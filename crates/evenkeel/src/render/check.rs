//! The output of `check`.

use evenkeel_core::{Snapshot, Topology, human};
use evenkeel_mover::{Ending, ExposedFile, Findings, Loss, Tally};
use serde::Serialize;

use super::labels::LabelFindings;
use super::table::Column::{Left, Right};
use super::table::Table;
use super::{MODELLED, Page, run};

pub struct Checked<'a> {
    pub snapshot: &'a Snapshot,
    pub ending: &'a Ending,
    /// After the repair, if there was one.
    pub findings: &'a Findings,
    pub repair: Option<Repair>,
    pub labels: LabelFindings,
    pub modelled: bool,
}

#[derive(Serialize)]
pub struct Repair {
    pub files_mended: u64,
    pub tally: Tally,
}

#[derive(Serialize)]
struct Document<'a> {
    modelled: bool,
    ending: &'static str,
    error: Option<&'a str>,
    files_checked: u64,
    blocks_checked: u64,
    files: Vec<FileDocument<'a>>,
    repair: &'a Option<Repair>,
    #[serde(flatten)]
    labels: &'a LabelFindings,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct FileDocument<'a> {
    nameservice: &'a str,
    #[serde(flatten)]
    file: &'a ExposedFile,
}

impl Checked<'_> {
    pub fn page(&self) -> Page {
        let mut page = Page::default();
        let Findings { files_checked, blocks_checked, files } = self.findings;
        if !files.is_empty() {
            self.table().write(&mut page);
            page.gap();
        }
        if let Some(Repair { files_mended, tally }) = &self.repair {
            if !files.is_empty() {
                run::refusals(&mut page, tally);
            }
            let (moved, mended) = (human::bytes(tally.bytes_moved), human::count(*files_mended, "file"));
            page.prose(&format!(
                "Moved {moved} ({}), which mended {mended}.",
                human::count(tally.moves, "block")
            ));
        }
        let place = if self.spans_racks() { "node or rack" } else { "node" };
        page.prose(&format!(
            "Checked {} with {}: {} would be lost with one {place}.",
            human::count(*files_checked, "file"),
            human::count(*blocks_checked, "block"),
            if files.is_empty() { "none".to_owned() } else { files.len().to_string() },
        ));
        if !matches!(self.ending, Ending::Done | Ending::FellShort) {
            page.prose(run::verdict(self.ending));
        }
        if self.modelled {
            page.prose(MODELLED);
        }
        self.labels.write(&mut page);
        page.notes(&self.notes());
        page
    }

    fn table(&self) -> Table {
        let mut table = Table::new(&[Left("LOST WITH"), Right("BLOCKS"), Right("REPLICAS"), Left("FILE")]);
        for file in &self.findings.files {
            let place = file.place.as_deref().unwrap_or_default();
            let nameservice = if self.snapshot.pools.len() > 1 { self.nameservice(file) } else { "" };
            table.row(vec![
                match file.lost_with {
                    Loss::Nothing => "unavailable now".to_owned(),
                    Loss::Node => format!("node {place}"),
                    Loss::Rack => format!("rack {place}"),
                },
                format!("{} of {}", file.exposed_blocks, file.blocks),
                if file.replication == 0 { "EC".to_owned() } else { file.replication.to_string() },
                format!("{nameservice}{}", file.path),
            ]);
        }
        table
    }

    fn nameservice(&self, file: &ExposedFile) -> &str {
        self.snapshot.pools.get(file.pool.index()).map_or("", |pool| &pool.uri)
    }

    fn spans_racks(&self) -> bool {
        Topology::of(self.snapshot).spans_racks()
    }

    fn notes(&self) -> Vec<String> {
        let any = |test: fn(&ExposedFile) -> bool| self.findings.files.iter().any(test);
        let is_spreadable = any(|file| file.lost_with == Loss::Rack && file.replication != 1);
        let notes = [
            (self.modelled, "Saved input holds no files, so these are the model's own."),
            (
                !self.spans_racks(),
                "The cluster has one rack, so its loss, which would take everything, is not counted.",
            ),
            (
                any(|file| file.replication == 1),
                "No move can protect a file that has one replica. Give it more: `hdfs dfs -setrep 3 PATH`.",
            ),
            (
                any(|file| file.lost_with != Loss::Rack && file.replication != 1),
                "Some files lack replicas on nodes in service. Bring those nodes back, or see `hdfs fsck`.",
            ),
            (is_spreadable && self.repair.is_none(), "To spread these files over more racks, add --repair."),
            (
                is_spreadable && self.repair.is_some() && *self.ending == Ending::FellShort,
                "No safe move spreads these files further. They need more racks, or more nodes with room in the other racks.",
            ),
        ];
        let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned());
        notes.chain(self.labels.notes.iter().cloned()).collect()
    }

    pub fn document(&self) -> impl Serialize {
        let files =
            self.findings.files.iter().map(|file| FileDocument { nameservice: self.nameservice(file), file });
        Document {
            modelled: self.modelled,
            ending: run::ending_name(self.ending),
            error: run::error_of(self.ending),
            files_checked: self.findings.files_checked,
            blocks_checked: self.findings.blocks_checked,
            files: files.collect(),
            repair: &self.repair,
            labels: &self.labels,
            notes: self.notes(),
        }
    }
}
