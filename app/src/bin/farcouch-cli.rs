//! Farcouch without a window.

fn main() -> std::process::ExitCode {
    farcouch::cli::main()
}
