//! PPSSPP's end of both protocols, written apart from the session's so that each checks the other.

use std::collections::BTreeMap;
use std::time::Duration;

use farcouch_net::psp::{Dialler, Door, PortNumbers};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

pub type Mac = [u8; 6];
/// A MAC and a port with the emulator's offset in it.
pub type Address = (Mac, u16);

pub const GAME: &str = "TEST00001";
pub const GAME_MODE: u16 = 31_000;
/// Longer than anything takes, even in real time on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn mac(seat: usize) -> Mac {
    [4, 0xaa, 0xbb, 0xcc, 0, seat as u8 + 1]
}

/// The way to one session's doors.
#[derive(Clone)]
pub enum Doors {
    InMemory(Dialler),
    Loopback(PortNumbers),
}

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

impl Doors {
    pub async fn connect(&self, door: Door) -> Socket {
        Socket(match self {
            Self::InMemory(dialler) => Box::new(dialler.connect(door)),
            Self::Loopback(numbers) => {
                let port = if door == Door::Groups { numbers.groups } else { numbers.relay };
                let stream = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
                stream.set_nodelay(true).unwrap();
                Box::new(stream)
            }
        })
    }

    pub async fn log_in(&self, mac: Mac, game: &str) -> Emulator {
        let mut control = self.connect(Door::Groups).await;
        let nickname = field::<128>(&format!("psp{}", mac[5]));
        control.write(&[&[1][..], &mac, &nickname, &field::<9>(game)].concat()).await;
        Emulator { doors: self.clone(), control, mac, offset: 10_000, peers: BTreeMap::new() }
    }
}

pub struct Emulator {
    pub control: Socket,
    pub mac: Mac,
    pub offset: u16,
    doors: Doors,
    peers: BTreeMap<[u8; 4], Mac>,
}

/// A record from the ad hoc server.
#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Joined(Mac),
    Left(Mac),
    Found(String, Mac),
    ScanComplete,
    Admitted(Mac),
    Chat { nickname: String, text: String },
}

impl Emulator {
    pub async fn connect(&mut self, group: &str) {
        self.control.write(&[&[2][..], &field::<8>(group)].concat()).await;
    }

    /// Connects, and returns what the server says up to and including the admission.
    pub async fn enter(&mut self, group: &str) -> Vec<News> {
        self.connect(group).await;
        self.news_until(|news| matches!(news, News::Admitted(_))).await
    }

    pub async fn disconnect(&mut self) {
        self.control.write(&[3]).await;
    }

    pub async fn scan(&mut self) -> Vec<News> {
        self.control.write(&[4]).await;
        let mut found = self.news_until(|news| *news == News::ScanComplete).await;
        found.pop();
        found
    }

    pub async fn chat(&mut self, text: &str) {
        self.control.write(&[&[7][..], &field::<64>(text)].concat()).await;
    }

    /// Panics on what would crash or jam the real one.
    pub async fn news(&mut self) -> News {
        let control = &mut self.control;
        match control.array().await {
            [2] => {
                let (_nickname, mac) = (control.read(128).await, control.array().await);
                let key = control.array().await;
                assert!(
                    self.peers.insert(key, mac).is_none_or(|known| known == mac),
                    "two peers share a key"
                );
                News::Joined(mac)
            }
            [3] => News::Left(self.peers.remove(&control.array().await).expect("a stranger left")),
            [4] => News::Found(text(&control.read(8).await), control.array().await),
            [5] => News::ScanComplete,
            [6] => News::Admitted(control.array().await),
            [7] => News::Chat {
                text: text(&control.read(64).await),
                nickname: text(&control.read(128).await),
            },
            opcode => panic!("unknown opcode {opcode:?}"),
        }
    }

    pub async fn news_until(&mut self, is_last: impl Fn(&News) -> bool) -> Vec<News> {
        let mut all = vec![self.news().await];
        while !all.last().is_some_and(&is_last) {
            all.push(self.news().await);
        }
        all
    }

    /// All that the server says until it has been quiet for `quiet`.
    pub async fn news_within(&mut self, quiet: Duration) -> Vec<News> {
        let mut all = Vec::new();
        while let Ok(news) = timeout(quiet, self.news()).await {
            all.push(news);
        }
        all
    }

    /// How this emulator names the game's `port` on the console `mac`.
    pub fn address(&self, mac: Mac, port: u16) -> Address {
        (mac, port.wrapping_add(self.offset))
    }

    pub async fn pdp(&self, port: u16) -> Socket {
        self.open(0, port, Address::default()).await
    }

    pub async fn listen(&self, port: u16) -> Socket {
        self.open(1, port, Address::default()).await
    }

    pub async fn call(&self, port: u16, other: Address) -> Socket {
        self.open(2, port, other).await
    }

    pub async fn accept(&self, port: u16, other: Address) -> Socket {
        let mut socket = self.open(3, port, other).await;
        assert_eq!(socket.notice().await, other);
        socket
    }

    async fn open(&self, kind: u32, port: u16, other: Address) -> Socket {
        let mut socket = self.doors.connect(Door::Relay).await;
        let own = self.address(self.mac, port);
        socket.write(&[&kind.to_le_bytes()[..], &encode(own), &encode(other)].concat()).await;
        socket
    }
}

pub struct Socket(pub Box<dyn Stream>);

impl Socket {
    pub async fn send_to(&mut self, to: Address, data: &[u8]) {
        self.write(&[encode(to), frame(data)].concat()).await;
    }

    pub async fn receive_from(&mut self) -> (Address, Vec<u8>) {
        let (from, data) = (self.notice().await, self.receive().await);
        assert!(!data.is_empty(), "an empty datagram jams the socket");
        (from, data)
    }

    /// The datagrams that come until it has been quiet for `quiet`.
    pub async fn drain(&mut self, quiet: Duration) -> Vec<Vec<u8>> {
        let mut all = Vec::new();
        while let Ok((_, data)) = timeout(quiet, self.receive_from()).await {
            all.push(data);
        }
        all
    }

    pub async fn notice(&mut self) -> Address {
        let (mac, _padding) = (self.array().await, self.read(2).await);
        (mac, u16::from_le_bytes(self.array().await))
    }

    pub async fn send(&mut self, data: &[u8]) {
        self.write(&frame(data)).await;
    }

    pub async fn receive(&mut self) -> Vec<u8> {
        let size = u32::from_le_bytes(self.array().await);
        self.read(size as usize).await
    }

    /// Whether the next thing to happen is that the session closes it.
    pub async fn closes(&mut self) -> bool {
        timeout(PATIENCE, self.0.read(&mut [0])).await.is_ok_and(|result| !matches!(result, Ok(1)))
    }

    pub async fn write(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).await.unwrap();
    }

    pub async fn read(&mut self, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        timeout(PATIENCE, self.0.read_exact(&mut bytes)).await.expect("nothing came").unwrap();
        bytes
    }

    async fn array<const N: usize>(&mut self) -> [u8; N] {
        self.read(N).await.try_into().unwrap()
    }
}

/// The real one leaves garbage in the padding too.
fn encode((mac, port): Address) -> Vec<u8> {
    [&mac[..], &[0x89, 0xae], &port.to_le_bytes()].concat()
}

fn frame(data: &[u8]) -> Vec<u8> {
    [&(data.len() as u32).to_le_bytes(), data].concat()
}

fn field<const N: usize>(text: &str) -> [u8; N] {
    let mut field = [0; N];
    field[..text.len()].copy_from_slice(text.as_bytes());
    field
}

fn text(field: &[u8]) -> String {
    String::from_utf8_lossy(field).trim_end_matches('\0').into()
}
