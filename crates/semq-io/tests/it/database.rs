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

#[cfg(feature = "postgres")]
#[test]
fn a_server_that_asks_for_a_password_is_answered_with_where_to_put_one() {
    use std::io::{Read, Write};

    if std::env::var_os("PGPASSWORD").is_some() {
        return eprintln!("skipped, as PGPASSWORD is set");
    }
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "postgresql://me@{}/shop?sslmode=disable",
        listener.local_addr().unwrap()
    );
    let server = std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        let mut length = [0; 4];
        client.read_exact(&mut length).unwrap();
        let cleartext_password_request = b"R\0\0\0\x08\0\0\0\x03";
        client.write_all(cleartext_password_request).unwrap();
        let _ = client.read_to_end(&mut Vec::new());
    });
    let mut database = tercet_semq_io::Database::from_url(&url).unwrap();
    database.query = Some("SELECT id, embedding FROM items".into());
    let (input, engine) = (Input::Database(database), tercet_semq::Engine::new());
    let error = tercet_semq_io::encode(&input, &Default::default(), &engine).unwrap_err();
    assert!(error.to_string().contains("PGPASSWORD"), "{error}");
    server.join().unwrap();
}
