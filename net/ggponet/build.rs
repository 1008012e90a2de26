//! Compiles the two functions that stable Rust cannot define.

fn main() {
    println!("cargo::rerun-if-changed=src/log.c");
    cc::Build::new().file("src/log.c").compile("ggponet_log");
}
