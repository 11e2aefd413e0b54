//! Quantiles for the predicted floor. `libm` gives the same bits on every platform.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

/// The point in `low..high` at which `is_past` turns true.
fn bisect(mut low: f64, mut high: f64, is_past: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..80 {
        let middle = (low + high) / 2.0;
        if is_past(middle) {
            high = middle;
        } else {
            low = middle;
        }
    }
    high
}

/// What a standard normal variable exceeds with probability `risk`.
pub(super) fn normal(risk: f64) -> f64 {
    bisect(0.0, 40.0, |z| libm::erfc(z / SQRT_2) / 2.0 <= risk)
}

/// What Student's t with `freedom` degrees exceeds with probability `risk`.
pub(super) fn student(risk: f64, freedom: usize) -> f64 {
    // With t = sqrt(freedom) tan(angle), the density of the angle is cos^(freedom - 1), whose
    // integral follows from that of the power two below it.
    let integral = |angle: f64| {
        let (sin, cos) = libm::sincos(angle);
        let (first, mut sum, mut term) = match freedom % 2 {
            1 => (2, angle, sin * cos),
            _ => (3, sin, sin * cos * cos),
        };
        for power in (first..freedom).step_by(2) {
            sum = (term + (power - 1) as f64 * sum) / power as f64;
            term *= cos * cos;
        }
        sum
    };
    let wanted = (1.0 - 2.0 * risk) * integral(FRAC_PI_2);
    (freedom as f64).sqrt() * libm::tan(bisect(0.0, FRAC_PI_2, |angle| integral(angle) >= wanted))
}

/// The mean at which a Poisson variable reaches `count` with probability `risk`.
pub(super) fn poisson_mean(risk: f64, count: f64) -> f64 {
    bisect(0.0, count, |mean| {
        let mut term = libm::exp(count * libm::log(mean) - mean - libm::lgamma(count + 1.0));
        let (mut value, mut tail) = (count, 0.0);
        while term > tail * 1e-9 {
            tail += term;
            value += 1.0;
            term *= mean / value;
        }
        tail >= risk
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_match_printed_tables() {
        assert!((normal(0.025) - 1.960).abs() < 1e-3);
        for (freedom, expected) in [
            (1, 31.821),
            (2, 6.965),
            (3, 4.541),
            (10, 2.764),
            (29, 2.462),
        ] {
            assert!(
                (student(0.01, freedom) - expected).abs() < 1e-3,
                "{freedom}"
            );
        }
        assert!((poisson_mean(0.01, 1.0) - 0.01005).abs() < 1e-5);
        assert!((poisson_mean(0.01, 10.0) - 4.130).abs() < 1e-3);
    }
}
