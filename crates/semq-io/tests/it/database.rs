use tercet_semq_io::Input;

#[test]
fn a_password_is_never_shown() {
    for (url, shown) in [
        (
            "postgresql://me:secret@db:5432/shop?sslmode=require",
            "postgresql://db:5432/shop",
        ),
        (
            "postgres://me:a/secret?b@secret#@db/shop",
            "postgres://db/shop",
        ),
        (
            "postgresql://db/shop?user=me&password=a@secret",
            "postgresql://db/shop",
        ),
        (
            "postgresql://db/shop&password=secret",
            "postgresql://db/shop",
        ),
        ("postgresql://me:secret%40db/shop", "postgresql://me"),
        ("postgersql://me:secret@db/shop", "postgersql://db/shop"),
        ("host=db password=secret", "the connection string"),
    ] {
        let input = Input::from(url);
        assert_eq!(input.to_string(), shown);
        assert!(!format!("{input:?}").contains("secret"));
    }
}
