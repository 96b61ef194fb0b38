//! A connection to a DataNode's transfer port, in clear or under what SASL agreed.

use std::time::Duration;

use aes::cipher::{KeyIvInit, StreamCipher};
use ctr::Ctr128BE;
use prost::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::reply::{BadReply, Parsed, parse_message};
use super::token::Secret;
use crate::proto::{CipherOption, SaslMessage};
use crate::rpc::{CallError, Digest};
use crate::settings::Protection;
use crate::text::one_line;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const SASL_MAGIC: [u8; 4] = [0xDE, 0xAD, 0xBE, 0xEF];
/// A DataNode wraps a whole packet of a block at once, and `io.file.buffer.size` sets its size.
const MAX_WRAPPED_BYTES: usize = 16 << 20;
const SKIP_BUFFER_BYTES: usize = 256 << 10;
const AES_CTR: i32 = 2;

pub struct Handshake {
    pub secret: Secret,
    pub least: Protection,
    /// Whether privacy must use AES, and not DIGEST-MD5's own 3DES.
    pub aes: bool,
}

type Cipher = Box<dyn StreamCipher + Send>;

enum Layer {
    Clear,
    Wrapped(Box<Digest>),
    Aes { sending: Cipher, receiving: Cipher },
}

pub struct Channel {
    socket: TcpStream,
    layer: Layer,
    /// Received and decrypted, but not yet parsed.
    received: Vec<u8>,
}

impl From<BadReply> for CallError {
    fn from(error: BadReply) -> Self {
        Self::Transport(error.to_string())
    }
}

impl Channel {
    /// A handshake that the DataNode rejects, or that falls short, is [`CallError::Security`].
    pub async fn open(address: &str, handshake: Option<Handshake>) -> Result<Self, CallError> {
        let socket = tokio::time::timeout(CONNECT_TIMEOUT, TcpStream::connect(address))
            .await
            .map_err(std::io::Error::from)??;
        socket.set_nodelay(true)?;
        let mut channel = Self { socket, layer: Layer::Clear, received: Vec::new() };
        if let Some(handshake) = handshake {
            channel.layer = Box::pin(channel.negotiate(handshake)).await?;
        }
        Ok(channel)
    }

    pub async fn send(&mut self, mut bytes: Vec<u8>) -> Result<(), CallError> {
        match &mut self.layer {
            Layer::Clear => {}
            Layer::Wrapped(digest) => {
                let wrapped = digest.wrap(&bytes)?;
                bytes = [&(wrapped.len() as u32).to_be_bytes()[..], &wrapped].concat();
            }
            Layer::Aes { sending, .. } => sending.apply_keystream(&mut bytes),
        }
        Ok(self.socket.write_all(&bytes).await?)
    }

    /// Reads until `parse` finds a whole message, or refuses.
    pub async fn receive<T>(&mut self, parse: fn(&[u8]) -> Parsed<T>) -> Result<T, CallError> {
        loop {
            if let Some((message, length)) = parse(&self.received)? {
                self.received.drain(..length);
                return Ok(message);
            }
            self.read_more().await?;
        }
    }

    /// Drops the next `bytes`, and tells `count` of them as they arrive.
    pub async fn skip(&mut self, mut bytes: usize, count: impl Fn(usize)) -> Result<(), CallError> {
        loop {
            let here = bytes.min(self.received.len());
            self.received.drain(..here);
            count(here);
            bytes -= here;
            if bytes == 0 {
                return Ok(());
            }
            self.received.reserve(SKIP_BUFFER_BYTES);
            self.read_more().await?;
        }
    }

    /// Whether SASL itself signs or encrypts each packet, which is slow.
    pub fn is_wrapped(&self) -> bool {
        matches!(self.layer, Layer::Wrapped(_))
    }

    async fn read_more(&mut self) -> Result<(), CallError> {
        if let Layer::Wrapped(digest) = &mut self.layer {
            let length = self.socket.read_u32().await? as usize;
            if length > MAX_WRAPPED_BYTES {
                return Err(BadReply::TooLong.into());
            }
            let mut wrapped = vec![0; length];
            self.socket.read_exact(&mut wrapped).await?;
            self.received.extend(digest.unwrap(&wrapped)?);
            return Ok(());
        }
        let before = self.received.len();
        if self.socket.read_buf(&mut self.received).await? == 0 {
            return Err(CallError::Transport("it closed the connection".into()));
        }
        if let Layer::Aes { receiving, .. } = &mut self.layer {
            receiving.apply_keystream(&mut self.received[before..]);
        }
        Ok(())
    }

    async fn negotiate(&mut self, handshake: Handshake) -> Result<Layer, CallError> {
        let Handshake { secret, least, aes } = handshake;
        let mut digest = Digest::new(secret.user, secret.password);
        self.send(SASL_MAGIC.to_vec()).await?;
        let challenge = self.exchange(Vec::new(), Vec::new()).await?;
        let response = digest.step(challenge.payload())?;
        let aes = aes && digest.encrypts();
        let offer = aes.then(|| CipherOption { suite: AES_CTR, ..CipherOption::default() });
        let proof = self.exchange(response, offer.into_iter().collect()).await?;
        digest.step(proof.payload())?;

        let agreed = match (digest.encrypts(), digest.signs()) {
            (true, _) => Protection::Privacy,
            (false, true) => Protection::Integrity,
            (false, false) => Protection::Authentication,
        };
        if agreed < least {
            return Err(CallError::Security(format!(
                "it offers only {}, and dfs.data.transfer.protection asks for {}",
                agreed.name(),
                least.name()
            )));
        }
        if !self.received.is_empty() {
            // These bytes came before any protection applied.
            return Err(BadReply::Malformed.into());
        }
        if !aes {
            return Ok(if digest.signs() { Layer::Wrapped(Box::new(digest)) } else { Layer::Clear });
        }
        let keys = proof.ciphers.iter().find(|cipher| cipher.suite == AES_CTR).ok_or_else(|| {
            CallError::Security(
                "it does not offer AES, which dfs.encrypt.data.transfer.cipher.suites asks for".into(),
            )
        })?;
        let sending = aes_ctr(&digest.unwrap(keys.in_key())?, keys.in_iv())?;
        let receiving = aes_ctr(&digest.unwrap(keys.out_key())?, keys.out_iv())?;
        Ok(Layer::Aes { sending, receiving })
    }

    async fn exchange(
        &mut self,
        payload: Vec<u8>,
        ciphers: Vec<CipherOption>,
    ) -> Result<SaslMessage, CallError> {
        let message = SaslMessage { status: 0, payload: Some(payload), message: None, ciphers };
        self.send(message.encode_length_delimited_to_vec()).await?;
        let answer = self.receive(parse_message::<SaslMessage>).await?;
        if answer.status != 0 {
            return Err(CallError::Security(format!(
                "it rejected the handshake: {}",
                one_line(answer.message())
            )));
        }
        Ok(answer)
    }
}

fn aes_ctr(key: &[u8], iv: &[u8]) -> Result<Cipher, BadReply> {
    fn boxed<C: KeyIvInit + StreamCipher + Send + 'static>(
        key: &[u8],
        iv: &[u8],
    ) -> Result<Cipher, BadReply> {
        Ok(Box::new(C::new_from_slices(key, iv).map_err(|_| BadReply::Malformed)?))
    }
    match key.len() {
        16 => boxed::<Ctr128BE<aes::Aes128>>(key, iv),
        24 => boxed::<Ctr128BE<aes::Aes192>>(key, iv),
        _ => boxed::<Ctr128BE<aes::Aes256>>(key, iv),
    }
}
