//! Masks every string of a value on its way into a serialiser, so that no field can forget to.
//!
//! The names of fields and variants are ours, and so is all that serialises by `collect_str`: paths,
//! times and hashes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use super::context::Context;
use super::known::Author;
use super::masker::Masker;

/// It serialises as the value does, with its credentials masked.
pub(crate) struct Masked<'a, T: ?Sized>(pub(crate) &'a T);

impl<T: Serialize + ?Sized> Serialize for Masked<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        At(self.0, &Place::Field).serialize(serializer)
    }
}

enum Place {
    Field,
    /// Finished JSON, which has to be masked as it is made.
    Raw,
    /// With the context of the list's next word.
    Item(Cell<Context>),
    /// With how often each masked key of the map has come so far.
    Key(RefCell<HashMap<String, u64>>),
}

impl Place {
    fn mask(&self, text: &str) -> Option<String> {
        let mask = |context, author| Masker::with(|masker| masker.mask(text, context, author));
        match self {
            Self::Raw => None,
            Self::Field => mask(Context::default(), Author::Foreign),
            Self::Item(next) => mask(next.replace(next.get().after(text)), Author::Foreign),
            // Two agents whose names differ only in a secret stay two.
            Self::Key(uses) => mask(Context::default(), Author::Mixed).map(|key| {
                match *uses
                    .borrow_mut()
                    .entry(key.clone())
                    .and_modify(|uses| *uses += 1)
                    .or_insert(1)
                {
                    1 => key,
                    number => format!("{key} #{number}"),
                }
            }),
        }
    }
}

struct At<'a, T: ?Sized>(&'a T, &'a Place);

impl<T: Serialize + ?Sized> Serialize for At<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Masking(serializer, self.1))
    }
}

struct Masking<'a, S>(S, &'a Place);
struct Compound<C>(C, Place);

macro_rules! pass_on {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($argument),*)
        }
    )*};
}

macro_rules! open {
    ($($method:ident($($argument:ident: $type:ty),*) -> $compound:ident, $place:expr;)*) => {$(
        type $compound = Compound<S::$compound>;

        fn $method(self, $($argument: $type),*) -> Result<Self::$compound, S::Error> {
            Ok(Compound(self.0.$method($($argument),*)?, $place))
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer> Serializer for Masking<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    pass_on! {
        serialize_bool(value: bool) serialize_char(value: char) serialize_bytes(value: &[u8])
        serialize_i8(value: i8) serialize_i16(value: i16) serialize_i32(value: i32) serialize_i64(value: i64)
        serialize_u8(value: u8) serialize_u16(value: u16) serialize_u32(value: u32) serialize_u64(value: u64)
        serialize_i128(value: i128) serialize_u128(value: u128) serialize_f32(value: f32) serialize_f64(value: f64)
        serialize_none() serialize_unit() serialize_unit_struct(name: Name)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }

    open! {
        serialize_seq(length: Option<usize>) -> SerializeSeq, Place::Item(Context::first_word().into());
        serialize_tuple(length: usize) -> SerializeTuple, Place::Item(Context::first_word().into());
        serialize_tuple_struct(name: Name, length: usize) -> SerializeTupleStruct, Place::Field;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, length: usize) -> SerializeTupleVariant, Place::Field;
        serialize_map(length: Option<usize>) -> SerializeMap, Place::Key(RefCell::default());
        serialize_struct(name: Name, length: usize) -> SerializeStruct, if name.starts_with("$serde_json") { Place::Raw } else { Place::Field };
        serialize_struct_variant(name: Name, index: u32, variant: Name, length: usize) -> SerializeStructVariant, Place::Field;
    }

    fn serialize_str(self, text: &str) -> Result<S::Ok, S::Error> {
        self.0.serialize_str(self.1.mask(text).as_deref().unwrap_or(text))
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.collect_str(value)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.serialize_some(&At(value, self.1))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.0.serialize_newtype_struct(name, &At(value, self.1))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.0.serialize_newtype_variant(name, index, variant, &Masked(value))
    }
}

macro_rules! compounds {
    ($($compound:ident::$method:ident($($name:ident)?) $({ $($more:tt)* })?)*) => {$(
        impl<C: ser::$compound> ser::$compound for Compound<C> {
            type Ok = C::Ok;
            type Error = C::Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Result<(), C::Error> {
                self.0.$method($($name,)? &At(value, &self.1))
            }

            $($($more)*)?

            fn end(self) -> Result<C::Ok, C::Error> {
                self.0.end()
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element()
    SerializeTuple::serialize_element()
    SerializeTupleStruct::serialize_field()
    SerializeTupleVariant::serialize_field()
    SerializeStruct::serialize_field(name)
    SerializeStructVariant::serialize_field(name)
    SerializeMap::serialize_key() {
        fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), C::Error> {
            self.0.serialize_value(&Masked(value))
        }
    }
}
