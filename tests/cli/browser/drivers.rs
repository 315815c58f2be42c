//! Starts the browsers. Each is on the PATH, or in the variable `CHROMIUM` or `FIREFOX`.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::Output;

const PATIENCE: Duration = Duration::from_secs(120);

pub trait Browser {
    /// The HTML of a page once it has loaded.
    fn source(&mut self, page: &Path) -> String;

    fn print(&mut self, page: &Path, pdf: &Path);
}

pub fn in_each_browser(test: impl Fn(&mut dyn Browser)) {
    println!("in Chromium");
    test(&mut Chromium(TempDir::new().unwrap()));
    println!("in Firefox");
    test(&mut Firefox::start());
}

fn program(variable: &str, usual: &str) -> Command {
    Command::new(std::env::var(variable).unwrap_or(usual.to_owned()))
}

fn url_of(page: &Path) -> String {
    format!("file://{}", page.display())
}

/// It holds the folder of the profile.
struct Chromium(TempDir);

impl Chromium {
    fn run(&self, job: &str, page: &Path) -> String {
        let mut chromium = program("CHROMIUM", "chromium");
        chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
        chromium.args([
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ]);
        if self.0.path().metadata().unwrap().uid() == 0 {
            // As root, Chromium does not start otherwise.
            chromium.arg("--no-sandbox");
        }
        chromium
            .arg(format!("--user-data-dir={}", self.0.path().display()))
            .arg(job)
            .arg(url_of(page));
        Output::of(&mut chromium, b"").exits(0).out
    }
}

impl Browser for Chromium {
    fn source(&mut self, page: &Path) -> String {
        self.run("--dump-dom", page)
    }

    fn print(&mut self, page: &Path, pdf: &Path) {
        self.run(&format!("--print-to-pdf={}", pdf.display()), page);
    }
}

/// Firefox cannot print from its command line, so it is driven through its Marionette protocol.
struct Firefox {
    connection: BufReader<TcpStream>,
    _process: Process,
    _profile: TempDir,
}

/// It is stopped when it is dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

impl Firefox {
    fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let preferences =
            r#"user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);"#;
        fs::write(profile.path().join("user.js"), preferences).unwrap();
        let mut firefox = program("FIREFOX", "firefox-esr");
        firefox
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(profile.path());
        firefox.env("HOME", profile.path()).stdout(Stdio::null()).stderr(Stdio::null());
        let process = Process(firefox.spawn().unwrap());

        // With the port 0, it picks a free one and writes that into this file.
        let (port_file, started) = (profile.path().join("MarionetteActivePort"), Instant::now());
        let port: u16 = loop {
            if let Ok(port) = fs::read_to_string(&port_file).unwrap_or_default().trim().parse() {
                break port;
            }
            assert!(started.elapsed() < PATIENCE, "Firefox did not start");
            std::thread::sleep(Duration::from_millis(100));
        };
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut firefox =
            Self { connection: BufReader::new(stream), _process: process, _profile: profile };
        let _greeting = firefox.receive();
        firefox.call("NewSession", json!({}));
        firefox
    }

    /// A message is its length, a colon, and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        let length = String::from_utf8(length).unwrap().trim_end_matches(':').parse().unwrap();
        serde_json::from_reader((&mut self.connection).take(length)).unwrap()
    }

    /// The text that a command gives, if any.
    fn call(&mut self, command: &str, parameters: Value) -> String {
        let request = json!([0, 1, format!("WebDriver:{command}"), parameters]).to_string();
        write!(self.connection.get_mut(), "{}:{request}", request.len()).unwrap();
        let [_, _, error, result]: [Value; 4] = serde_json::from_value(self.receive()).unwrap();
        assert_eq!(error, Value::Null, "{command}");
        result["value"].as_str().unwrap_or_default().to_owned()
    }
}

impl Browser for Firefox {
    fn source(&mut self, page: &Path) -> String {
        self.call("Navigate", json!({"url": url_of(page)}));
        self.call("GetPageSource", json!({}))
    }

    fn print(&mut self, page: &Path, pdf: &Path) {
        self.call("Navigate", json!({"url": url_of(page)}));
        fs::write(pdf, BASE64_STANDARD.decode(self.call("Print", json!({}))).unwrap()).unwrap();
    }
}
