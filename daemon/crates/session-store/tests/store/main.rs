//! The store through its public face, on real files.

mod catalog;
mod damage;
mod history;
mod home;
mod ledger;
mod older;
mod records;
mod search;
