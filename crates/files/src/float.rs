//! Exact steps in `f64` for reading and writing decimals. They have no branches or tables, so that
//! loops over them vectorise.

/// Ten to the power of 0 to 22.
#[inline(always)]
pub fn power_of_ten(exponent: u64) -> f64 {
    let factor = |bit: u64, power: f64| if exponent & bit == 0 { 1.0 } else { power };
    (factor(1, 1e1) * factor(2, 1e2)) * (factor(4, 1e4) * factor(8, 1e8)) * factor(16, 1e16)
}

/// The rounded product and what it lacks, by Dekker's method.
///
/// ```
/// let odd = 2f64.powi(30) + 1.0;
/// assert_eq!(tercet_files::float::exact_product(odd, odd), (odd * odd, 1.0));
/// ```
#[inline(always)]
pub fn exact_product(one: f64, other: f64) -> (f64, f64) {
    let halves = |number: f64| {
        let spread = number * f64::from((1 << 27) + 1);
        let high = spread - (spread - number);
        (high, number - high)
    };
    let ((a, b), (c, d), rough) = (halves(one), halves(other), one * other);
    (rough, ((a * c - rough) + a * d + b * c) + b * d)
}
