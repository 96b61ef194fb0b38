//! Bands of nodes, shaded by how much of their memory containers hold.

use evenkeel_core::human;
use evenkeel_sim::jobs::{Machines, Span};

use super::canvas::{Canvas, PLOT_WIDTH};
use super::colours::{Colours, PALETTE};
use super::node_name;

const MOST_BANDS: usize = 120;
const COLUMNS: usize = PLOT_WIDTH as usize / 4;
const PLOT_HEIGHT: f64 = 600.0;
const SHADES: f64 = 5.0;
/// The least distance between two names.
const NAME_HEIGHT: f64 = 20.0;

/// The bytes of memory that each colour holds in one band, as a mean over one column's time.
type Cell = [f64; PALETTE.len()];

/// Gives the rest of the caption.
pub fn draw(
    canvas: &mut Canvas,
    nodes: &[usize],
    machines: &Machines,
    spans: &[Span],
    colours: &Colours,
) -> String {
    let band_size = nodes.len().div_ceil(MOST_BANDS).max(1);
    let bands: Vec<&[usize]> = nodes.chunks(band_size).collect();
    let mut band_of = vec![0; machines.nodes.len()];
    nodes.iter().enumerate().for_each(|(place, &node)| band_of[node] = place / band_size);

    let (start, step) = (canvas.start, (canvas.end - canvas.start) / COLUMNS as f64);
    let mut cells = vec![[Cell::default(); COLUMNS]; bands.len()];
    for span in spans {
        let (from, to) = ((span.start_seconds - start) / step, (span.end_seconds - start) / step);
        let touched =
            cells[band_of[span.node]].iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize);
        for (column, cell) in touched {
            cell[colours.place(span)] +=
                span.memory as f64 * (to.min(column as f64 + 1.0) - from.max(column as f64));
        }
    }

    let height = (PLOT_HEIGHT / bands.len() as f64).clamp(5.0, 40.0).floor();
    let named_every = (NAME_HEIGHT / height).ceil() as usize;
    for (place, (band, cells)) in bands.iter().zip(&cells).enumerate() {
        let name = (place % named_every == 0).then(|| node_name(machines, band[0]));
        let top = canvas.row(name.as_deref(), height, if named_every == 1 { 2.0 } else { 0.0 });
        let memory: f64 = band.iter().map(|&node| machines.nodes[node].yarn_memory as f64).sum();
        let looks: Vec<(usize, f64)> = cells.iter().map(|cell| look(cell, memory)).collect();
        let mut from = start;
        for alike in looks.chunk_by(|a, b| a == b) {
            let ((colour, opacity), to) = (alike[0], from + step * alike.len() as f64);
            if opacity > 0.0 {
                canvas.bar((from, to), (top, height), PALETTE[colour], opacity, None);
            }
            from = to;
        }
    }
    format!(
        " A band is {}, in the colour that holds most of its memory, and darker the fuller it is.",
        human::count(band_size as u64, "node")
    )
}

/// A place in the palette, and an opacity.
fn look(cell: &Cell, memory: f64) -> (usize, f64) {
    let colour = (0..cell.len()).max_by(|&a, &b| cell[a].total_cmp(&cell[b])).unwrap_or(0);
    let fill = (cell.iter().sum::<f64>() / memory.max(1.0)).min(1.0);
    // The root keeps a lightly used cluster visible.
    (colour, (fill.sqrt() * SHADES).ceil() / SHADES)
}
