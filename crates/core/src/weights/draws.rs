//! Weights for each replica's draw, such that every node ends with its share.
//!
//! Hadoop draws the first replica anywhere, the second in another rack, and the third in the second's rack.
//! Drawing by the shares themselves starves heavy nodes, which cannot be drawn twice. With two racks it even
//! works backwards: the heavier rack wins the first replica, and so loses the other two.
//!
//! So each node gets a factor, and each legal set of nodes a chance in proportion to the product of its
//! factors. The factors are scaled until the shares come out, and each draw's weights follow from them.

use crate::level::{Vessel, pour};

const ROUNDS: usize = 500;
const CLOSE_ENOUGH: f64 = 1e-4;
/// Factors part without end when the rules put a share out of reach. By this point shares have settled.
const WIDEST_SPREAD: f64 = 1e5;
/// Past this many nodes without racks, a closed form stands in for sums over every pair.
const MOST_FOR_PAIRS: usize = 200;

pub struct Draws<const COPIES: usize> {
    weights: [Vec<f64>; COPIES],
    /// The part of all replicas that each node gets, where that is known.
    pub shares: Option<Vec<f64>>,
}

impl<const COPIES: usize> Draws<COPIES> {
    pub fn at(&self, node: usize) -> [f32; COPIES] {
        self.weights.each_ref().map(|weights| weights[node] as f32)
    }

    fn new(weights: [Vec<f64>; COPIES], chances: Option<Vec<f64>>) -> Self {
        Self { weights: weights.map(normalized), shares: chances.map(normalized) }
    }

    fn on_every_node(shares: &[f64]) -> Self {
        Self::new([(); COPIES].map(|()| shares.to_vec()), Some(vec![1.0; shares.len()]))
    }
}

impl Draws<2> {
    pub fn of_two(shares: &[f64], racks: &[usize]) -> Self {
        if shares.len() <= 2 {
            return Self::on_every_node(shares);
        }
        // In a single rack, any other node will do.
        let racks = if is_one_rack(racks) { (0..racks.len()).collect() } else { racks.to_vec() };
        let first = |factors: &[f64]| {
            let (in_rack, all) = sums(factors, &racks);
            product(factors, |at| all - in_rack[racks[at]])
        };
        let factors = fit(&wanted(shares, 2.0), first);
        Self::new([first(&factors), factors.clone()], Some(first(&factors)))
    }
}

impl Draws<3> {
    pub fn of_three(shares: &[f64], racks: &[usize]) -> Self {
        if shares.len() <= 3 {
            return Self::on_every_node(shares);
        }
        let wanted = wanted(shares, 3.0);
        let (sizes, _) = sums(&vec![1.0; racks.len()], racks);
        let alone = || racks.iter().zip(&wanted).filter(|(rack, _)| sizes[**rack] == 1.0);
        // A node alone in its rack can hold no pair. Where such nodes need more than the first replica,
        // Hadoop's fallbacks decide, and they are close to drawing without racks.
        if is_one_rack(racks) || alone().map(|(_, wanted)| wanted).sum::<f64>() > 1.0 + CLOSE_ENOUGH {
            let draws = Self::without_racks(&wanted);
            let is_exact = is_one_rack(racks) || alone().count() == racks.len();
            return Self { shares: draws.shares.filter(|_| is_exact), ..draws };
        }
        let first_and_second = |factors: &[f64]| {
            let (in_rack, _) = sums(factors, racks);
            let second = product(factors, |at| in_rack[racks[at]] - factors[at]);
            let (pairs_in_rack, all_pairs) = sums(&second, racks);
            (product(factors, |at| (all_pairs - pairs_in_rack[racks[at]]) / 2.0), second)
        };
        let chances = |factors: &[f64]| -> Vec<f64> {
            let ((first, second), (in_rack, all)) = (first_and_second(factors), sums(factors, racks));
            (0..racks.len()).map(|at| first[at] + second[at] * (all - in_rack[racks[at]])).collect()
        };
        let factors = fit(&wanted, chances);
        let (first, second) = first_and_second(&factors);
        Self::new([first, second, factors.clone()], Some(chances(&factors)))
    }

    fn without_racks(wanted: &[f64]) -> Self {
        let (factors, chances) = if wanted.len() <= MOST_FOR_PAIRS {
            let factors = fit(wanted, among_three_draws);
            let chances = among_three_draws(&factors);
            (factors, chances)
        } else {
            // Rosén's approximation for successive sampling.
            (
                wanted.iter().map(|chance| -(-chance.min(1.0 - CLOSE_ENOUGH)).ln_1p()).collect(),
                wanted.to_vec(),
            )
        };
        Self::new([factors.clone(), factors.clone(), factors], Some(chances))
    }
}

/// Each node's chance to be among three that are drawn in turn, by weights that add up to 1.
fn among_three_draws(weights: &[f64]) -> Vec<f64> {
    let (mut all, mut with) = (0.0, vec![0.0; weights.len()]);
    for (i, first) in weights.iter().enumerate() {
        let after_one = first / (1.0 - first);
        (all, with[i]) = (all + after_one, with[i] + after_one);
        for (j, second) in weights.iter().enumerate().filter(|&(j, _)| j != i) {
            let after_two = after_one * second / (1.0 - first - second).max(f64::EPSILON);
            (all, with[i], with[j]) = (all + after_two, with[i] + after_two, with[j] + after_two);
        }
    }
    product(weights, |at| 1.0 + all - with[at])
}

/// Factors for which `chances` comes out in proportion to `wanted`, or as near as it can.
fn fit(wanted: &[f64], chances: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let wanted = normalized(wanted.to_vec());
    let spread = |figures: &[f64]| {
        let ratios = || figures.iter().zip(&wanted).map(|(figure, wanted)| figure / wanted);
        ratios().fold(0.0, f64::max) / ratios().fold(f64::MAX, f64::min)
    };
    let mut factors = wanted.clone();
    for _ in 0..ROUNDS {
        let got = normalized(chances(&factors));
        // Half steps, because the two replicas in one rack rise and fall together.
        let next = normalized(product(&factors, |at| (wanted[at] / got[at].max(f64::MIN_POSITIVE)).sqrt()));
        if spread(&got) < 1.0 + CLOSE_ENOUGH || spread(&next) > WIDEST_SPREAD {
            break;
        }
        factors = next;
    }
    factors
}

/// Each node's chance to hold a block. It can hold one replica at most.
fn wanted(shares: &[f64], copies: f64) -> Vec<f64> {
    let vessel = |&slope| Vessel { slope, offset: 0.0, floor: 0.0, cap: 1.0 };
    pour(&shares.iter().map(vessel).collect::<Vec<_>>(), copies)
}

fn is_one_rack(racks: &[usize]) -> bool {
    racks.iter().all(|rack| *rack == racks[0])
}

/// By rack, and in all.
fn sums(figures: &[f64], racks: &[usize]) -> (Vec<f64>, f64) {
    let mut sums = vec![0.0; racks.iter().max().map_or(0, |last| last + 1)];
    figures.iter().zip(racks).for_each(|(figure, &rack)| sums[rack] += figure);
    let all = sums.iter().sum();
    (sums, all)
}

fn product(figures: &[f64], by: impl Fn(usize) -> f64) -> Vec<f64> {
    figures.iter().enumerate().map(|(at, figure)| figure * by(at).max(0.0)).collect()
}

pub fn normalized(figures: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut figures: Vec<f64> = figures.into_iter().collect();
    let total = figures.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    figures.iter_mut().for_each(|figure| *figure /= total);
    figures
}
