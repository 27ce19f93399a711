//! Avro, Protobuf and Confluent's framing, written from their specifications, so that no test
//! rests on the libraries that Weir decodes with.

/// Bytes that are put together piece by piece.
#[derive(Clone, Default)]
pub struct Encoded(Vec<u8>);

impl Encoded {
    /// A zero, and the schema's id.
    pub fn framed(id: u32) -> Self {
        Self::default().raw([0]).raw(id.to_be_bytes())
    }

    pub fn raw(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.extend(bytes.as_ref());
        self
    }

    /// Seven bits a byte, the lowest first.
    pub fn varint(mut self, mut value: u64) -> Self {
        while value > 0x7f {
            self.0.push(value.to_le_bytes()[0] | 0x80);
            value >>= 7;
        }
        self.raw([value.to_le_bytes()[0]])
    }

    /// In zigzag form: Avro's numbers, counts and branches, and Confluent's message indexes.
    pub fn long(self, value: i64) -> Self {
        self.varint(((value << 1) ^ (value >> 63)).cast_unsigned())
    }

    /// Avro's string or bytes.
    pub fn sized(self, bytes: impl AsRef<[u8]>) -> Self {
        self.varint(2 * bytes.as_ref().len() as u64).raw(bytes)
    }

    /// A Protobuf field with an integer, an enum or a bool.
    pub fn number(self, field: u64, value: i64) -> Self {
        self.varint(field << 3).varint(value.cast_unsigned())
    }

    /// A Protobuf field with a string, bytes, a message or packed numbers.
    pub fn field(self, field: u64, bytes: impl AsRef<[u8]>) -> Self {
        self.varint(field << 3 | 2).varint(bytes.as_ref().len() as u64).raw(bytes)
    }
}

impl AsRef<[u8]> for Encoded {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
