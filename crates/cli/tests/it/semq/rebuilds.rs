//! The gate on real rebuilds, if they are beside the repository.

use serde_json::Value;

use crate::support::{Scratch, shared};

const QUIET_NULLS: [&str; 4] = [
    "null_batch16_sorted_noopt",
    "null_batch1_no_layernorm_fusion",
    "null_batch7_2threads_no_gelu_fusion",
    "null_normalised_in_float64",
];
const NOISY_NULLS: [&str; 4] = [
    "int8_null_order1",
    "int8_null_order2",
    "int8_null_order3",
    "int8_null_order4",
];
const QUIET_CHANGES: [(&str, &str); 5] = [
    ("change_1pct_texts_edited", "rows_replaced"),
    ("change_ids_shifted_by_one", "rows_shifted"),
    ("change_int8_model", "precision"),
    ("change_stored_as_float16", "precision"),
    ("change_two_rows_swapped", "rows_swapped"),
];

#[test]
fn any_three_nulls_pass_the_fourth_and_explain_every_change() {
    let Some(folder) = shared("semq/rebuilds") else {
        return;
    };
    let path = |name: &str| {
        folder
            .join(format!("{name}.npy"))
            .to_str()
            .unwrap()
            .to_owned()
    };
    let pipelines = [
        ("reference", QUIET_NULLS, &QUIET_CHANGES[..]),
        (
            "int8_reference",
            NOISY_NULLS,
            &[("int8_change_two_rows_swapped", "rows_swapped")],
        ),
    ];
    for (reference, mut nulls, changes) in pipelines {
        for operator in ["--quant=4", "--phase=16", "--orbit=50"].repeat(4) {
            // Three operators and four nulls go round together through all twelve pairs.
            nulls.rotate_left(1);
            let gate = |candidate| {
                let [reference, candidate, a, b, c] =
                    [reference, candidate, nulls[1], nulls[2], nulls[3]].map(path);
                Scratch::new().run(&[
                    "semq", "gate", &reference, &candidate, operator, "--json", "--null", &a, &b,
                    &c,
                ])
            };
            gate(nulls[0]).exits(0);
            for &(change, kind) in changes {
                let result: Value = serde_json::from_str(&gate(change).exits(1)).unwrap();
                let findings = result["diagnosis"]["findings"].as_array().unwrap();
                assert_eq!(findings[0]["kind"], kind, "{change} {operator}");
                for other in &findings[1..] {
                    assert_eq!(
                        (change, &other["kind"]),
                        ("change_stored_as_float16", &"few_columns".into())
                    );
                    assert!(other["columns"].as_array().unwrap().contains(&127.into()));
                }
            }
        }
    }
}
