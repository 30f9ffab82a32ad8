//! Equations that a person can read and work by hand.

mod network;
mod page;
mod search;

use nn_model::Result;

use crate::plan::{Body, Plan};

pub(crate) fn print(plan: &Plan, body: &Body) -> Result<String> {
    let mut page = page::Page::new(plan);
    match body {
        Body::Networks(networks) => network::print(&mut page, networks)?,
        Body::Search(search) => search::print(&mut page, search),
    }
    Ok(page.text)
}
