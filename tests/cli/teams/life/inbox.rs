//! A life's items: none is lost, none is acknowledged unseen, and each is sent.

use std::collections::HashSet;

use super::*;

const FILES: [&str; 3] = ["cache-a", "cache-b", ".git/c"];

#[derive(Default)]
pub struct Inbox {
    /// Each item that a status has shown, with the names of the rows that it stood for.
    shown: Vec<(Value, Vec<String>)>,
    /// The names of the rows that a person saw and acknowledged.
    acknowledged: HashSet<String>,
}

/// A row with an undeclared write.
struct Incident {
    line: u64,
    file: String,
    name: String,
}

impl Incident {
    fn is_in(&self, item: &Value) -> bool {
        let [first, last] = ["first_line", "last_line"].map(|key| item[key].as_u64());
        item["summary"].to_string().contains(&self.file)
            && (first..=last).contains(&Some(self.line))
    }
}

impl Life {
    pub(super) fn next_row(&mut self) -> Value {
        let (row, name) = (run(&self.unique("job"), 1), self.unique("row"));
        let files = Vec::from_iter(FILES.get(self.random.usize(..3 * FILES.len())));
        with(row, json!({"undeclared_writes": files, "purpose": name}))
    }

    fn incidents(&self) -> Vec<Incident> {
        let of = |(line, text): (u64, &str)| {
            let row: Value = text.parse().ok()?;
            Some(Incident {
                line,
                file: row["undeclared_writes"][0].as_str()?.to_owned(),
                name: row["purpose"].to_string(),
            })
        };
        self.model.readable_lines().into_iter().filter_map(of).collect()
    }

    /// Runs `status`, and holds its exit code and its items to the model.
    pub(super) fn status_with(&mut self, options: &str) -> Value {
        let Output { out, code, .. } =
            self.scratch.shell(&format!("ledgerscan status --json {options}"));
        let (status, incidents) = (out.parse::<Value>().unwrap(), self.incidents());
        let items = status["items"].as_array().unwrap();
        let expected =
            match (self.model.verify(), status["alert_errors"] == json!([]), items.is_empty()) {
                (false, ..) => 1,
                (_, false, _) => 2,
                (.., false) => 3,
                _ => 0,
            };
        assert_eq!(code, Some(expected), "{out}");
        for unseen in incidents.iter().filter(|one| !self.inbox.acknowledged.contains(&one.name)) {
            assert!(
                items.iter().any(|item| unseen.is_in(item)),
                "line {} has no item: {out}",
                unseen.line
            );
        }
        for item in items.iter().filter(|item| item["check"] == "conduct") {
            let names = Vec::from_iter(
                incidents.iter().filter(|one| one.is_in(item)).map(|one| one.name.clone()),
            );
            assert_eq!(item["count"], names.len(), "{item}");
            self.inbox.shown.push((item.clone(), names));
        }
        status
    }

    /// Gives `ack` an id that was shown lately. It may have grown since, or be gone.
    pub(super) fn acknowledge(&mut self) {
        let lately = &self.inbox.shown[self.inbox.shown.len().saturating_sub(6)..];
        let Some((item, names)) = self.random.choice(lately).cloned() else { return };
        let code = self.scratch.shell(&format!("ledgerscan ack {} --reason seen", item["id"])).code;
        self.model.verify();
        assert!(matches!(code, Some(0 | 2)));
        if code == Some(0) {
            self.inbox.acknowledged.extend(names);
        }
        let items = self.status_with("")["items"].take();
        let is_open = |one: &Incident| items.as_array().unwrap().iter().any(|item| one.is_in(item));
        // A restored ledger may repeat its rows on later lines, which nobody has seen.
        assert!(
            code != Some(0) || !self.incidents().iter().any(|one| one.is_in(&item) && is_open(one))
        );
        assert!(!items.to_string().contains(item["id"].as_str().unwrap()), "{item} is still open");
    }

    pub(super) fn acknowledge_as_suggested(&mut self) {
        let text = self.scratch.run("status", 3).out;
        let command = text.split('`').find(|part| part.starts_with("ledgerscan ack ")).unwrap();
        self.scratch.shell(command).exits(0);
        self.inbox.acknowledged.extend(self.incidents().into_iter().map(|one| one.name));
    }

    /// The command fails, or `status` is killed, as often as not. Once it works, every open item has
    /// had an alert, and so has each that was open when it failed.
    pub(super) fn notify(&mut self) {
        let mut items = Vec::new();
        if self.random.bool() {
            fs::write(self.scratch.beside_config("down"), "").unwrap();
            items.extend(self.status_with("--notify")["items"].as_array().unwrap().clone());
            fs::remove_file(self.scratch.beside_config("down")).unwrap();
            self.work();
        }
        self.maybe_kill("status --notify");
        items.extend(self.status_with("--notify")["items"].as_array().unwrap().clone());
        assert_eq!(self.status_with("--notify")["alerts_sent"], 0);

        let text = fs::read_to_string(self.scratch.beside_config("sent")).unwrap_or_default();
        let sent: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
        for item in items {
            let is_its_alert = |alert: &Value| match alert["undeclared_writes"][0].as_str() {
                Some(file) => {
                    item["summary"].to_string().contains(file)
                        && alert["line"] == item["first_line"]
                }
                None => {
                    alert["sums_up"].is_object()
                        || (&alert["alert"], &alert["line"])
                            == (&item["check"], &item["first_line"])
                }
            };
            assert!(sent.iter().any(is_its_alert), "{item} was never sent: {text}");
        }
    }
}
