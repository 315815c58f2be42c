//! The `ledgerscan` command.

fn main() -> std::process::ExitCode {
    ledgerscan::run_command()
}
