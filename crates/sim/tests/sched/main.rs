//! YARN's schedulers in the model.

mod case;
mod cases;
mod chapter;
mod comparison;
mod model;
mod play;
mod properties;
mod random;
mod real;
mod settings;
