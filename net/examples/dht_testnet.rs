//! A DHT of its own, to try Farcouch against without touching the public one.
//!
//! It takes an IPv4 address of this machine, prints a node for `--dht-node`, and runs until stopped.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).ok_or("name an IPv4 address to listen on")?.parse()?;
    let testnet = mainline::Testnet::builder(10).bind_address(address).build()?;
    println!("{}", testnet.bootstrap[0]);
    loop {
        std::thread::park();
    }
}
