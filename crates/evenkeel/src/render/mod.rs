//! Results as text for people, without colour and within 100 columns, and as JSON for programs.

pub mod bar;
pub mod check;
pub mod demo;
pub mod hardware;
pub mod labels;
mod page;
pub mod paths;
pub mod plan;
pub mod run;
pub mod simulate;
pub mod status;
pub mod stock;
pub mod table;
pub mod usage;
pub mod view;
pub mod words;

pub use page::{Page, Part};
pub use view::View;
pub use words::{printable, shell_word, some_of};

pub const MODELLED: &str =
    "This ran in the model of a saved cluster: nothing real moved, and times are modelled.";
const WIDTH: usize = 100;
