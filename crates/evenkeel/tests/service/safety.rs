//! Who is let in.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::scratch::Scratch;
use crate::server::{Server, TOKEN, call, folder};

const READING: [&str; 6] =
    ["/", "/metrics", "/api/v1/status", "/api/v1/nodes", "/api/v1/plan", "/api/v1/history"];
const COMMANDS: [&str; 3] = ["/api/v1/pause", "/api/v1/resume", "/api/v1/plans/1/approve"];
const READ_TOKEN: &str = "a-token-that-may-only-read";

fn awaiting_approval(scratch: &Scratch, flags: &str) -> Server {
    let server = Server::start(scratch, &format!("--cluster paper.csv --mode approve {flags}"));
    server.logs("awaits approval");
    server
}

#[test]
fn on_loopback_anyone_may_read_and_commands_need_the_token_that_it_made() {
    let (scratch, home) = (Scratch::new(), tempfile::tempdir().unwrap());
    let mut command = scratch.command("serve --cluster paper.csv --mode approve --listen 0");
    let server = Server::of(command.env("HOME", home.path()));
    server.logs("at http://127.0.0.1:");
    server.logs("awaits approval");
    let state = home.path().join(".local/state/evenkeel/paper-csv");
    let token = std::fs::read_to_string(state.join("token")).unwrap().trim().to_owned();
    assert_eq!(
        (token.len(), state.join("token").metadata().unwrap().permissions().mode() & 0o777),
        (64, 0o600)
    );

    for path in COMMANDS {
        assert_eq!(server.call("POST", &format!("{path}?token={token}"), &[]).status, 401);
        assert_eq!(
            server.call("POST", path, &[("authorization", &format!("Bearer {}", &token[1..]))]).status,
            401
        );
        assert_eq!(server.call("GET", path, &[]).status, 405);
    }
    assert_eq!(server.status()["paused"], false);
    assert_eq!(
        server.call("POST", COMMANDS[0], &[("authorization", &format!("Bearer {token}"))]).json()["paused"],
        true
    );
    server.logs("Paused from 127.0.0.1");
    for path in READING {
        let answer = server.call("GET", path, &[]);
        assert!(answer.status == 200 && !answer.body.contains(&token), "{path}");
        assert!(
            answer.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'")
        );
        assert!(!answer.headers.contains_key("access-control-allow-origin"));
    }
    assert!(!(server.log() + &std::fs::read_to_string(state.join("history.json")).unwrap()).contains(&token));
}

#[test]
fn another_sites_page_can_neither_read_nor_command() {
    let scratch = folder("");
    let server = awaiting_approval(&scratch, "");
    let bearer = format!("Bearer {TOKEN}");
    for header in [
        ("host", "rebound.example"),
        ("host", "127.0.0.1.rebound.example"),
        ("origin", "https://other.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
    ] {
        for (method, path) in READING.map(|it| ("GET", it)).into_iter().chain(COMMANDS.map(|it| ("POST", it)))
        {
            assert_eq!(
                server.call(method, path, &[header, ("authorization", &bearer)]).status,
                403,
                "{header:?} {path}"
            );
        }
    }
    assert_eq!(server.status()["paused"], false);
    let link = [("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "document")];
    let tunnel = [("host", "localhost:8000"), ("origin", "http://localhost:8000")];
    assert_eq!([link, tunnel].map(|headers| server.call("GET", "/", &headers).status), [200; 2]);
}

#[test]
fn behind_a_proxy_reading_needs_a_token_and_the_reading_token_cannot_command() {
    let scratch = folder("read_token_file = 'read-token'");
    scratch.write("read-token", READ_TOKEN);
    let server = awaiting_approval(&scratch, "--behind-proxy");
    let bearer = format!("Bearer {READ_TOKEN}");
    let reader = [("authorization", bearer.as_str()), ("host", "evenkeel.example")];
    for path in READING {
        let refused = server.call("GET", path, &[]);
        assert!(
            refused.status == 401 && !refused.body.contains("paper") && !refused.body.contains("PC1"),
            "{path}"
        );
        assert_eq!(server.call("GET", path, &reader).status, 200);
    }
    assert_eq!(COMMANDS.map(|path| server.call("POST", path, &reader).status), [401; 3]);
    assert_eq!(server.call("GET", "/healthz", &[]).body, "ok\n");
}

#[test]
fn any_other_address_needs_tls_and_a_token() {
    let (scratch, keys) = (folder(""), tempfile::tempdir().unwrap());
    let refused = |flags: &str, phrase| {
        scratch.run(&format!("serve --cluster paper.csv {flags}")).refuses(2, &[phrase])
    };
    refused("--listen 0.0.0.0:0", "needs TLS");
    refused("--tls-cert token", "give both");
    refused("--tls-cert token --tls-key token", "holds no certificate");
    refused("--token-file paper.csv", "holds no token");

    let make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=localhost \
                -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";
    let made = Command::new("openssl").args(make.split_whitespace()).current_dir(&keys).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let [cert, key] = ["cert", "key"].map(|name| std::fs::read(keys.path().join(name)).unwrap());
    scratch.write("cert", &cert).write("key", key);
    let server = awaiting_approval(&scratch, "--listen 0.0.0.0:0 --tls-cert cert --tls-key key");

    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(&cert).unwrap()).unwrap();
    #[allow(deprecated, reason = "one provider is built in")]
    let client =
        Arc::new(rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth());
    for (token, status) in [(TOKEN, "200"), ("wrong", "401")] {
        let session =
            rustls::ClientConnection::new(Arc::clone(&client), "localhost".try_into().unwrap()).unwrap();
        let mut stream = rustls::StreamOwned::new(session, TcpStream::connect(&server.address).unwrap());
        write!(stream, "GET /metrics HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n")
            .unwrap();
        assert!(std::io::read_to_string(stream).unwrap().starts_with(&format!("HTTP/1.1 {status}")));
    }
    assert!(call("GET", &server.url("/healthz"), &[], "").is_err());
}

#[test]
fn large_requests_are_refused_and_silent_clients_are_dropped() {
    let scratch = folder("");
    let server = awaiting_approval(&scratch, "");
    let bearer = format!("Bearer {TOKEN}");
    let pause = |body: &str| call("POST", &server.url(COMMANDS[0]), &[("authorization", &bearer)], body);
    assert_eq!(pause(&" ".repeat(2000)).unwrap().status, 413);
    assert_eq!(pause("{}").unwrap().status, 200);
    // The connection may be gone before the client has written it all.
    let long = call("GET", &server.url("/"), &[("x-long", &"x".repeat(100_000))], "");
    assert!(!long.is_ok_and(|answer| answer.status != 431));

    let mut silent: Vec<TcpStream> = (0..140).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    assert_eq!(server.get("/healthz").status, 200);
    assert!(silent[0].read_to_end(&mut Vec::new()).is_ok());
}
