//! A workbook with live formulas: a sheet to type in, one for the working, and one for labels.
//!
//! Users' text only ever stands in cells of text, never in a formula.

mod front;
mod models;
mod working;

use front::Front;
use nn_model::Result;
use nn_model::summary::whole;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook};
use working::{Working, Written};

use crate::plan::{Body, Plan};

/// A sheet's 16,384 columns, less those of a label and a bias.
const WIDEST_ROW: usize = 16_382;

pub(crate) fn print(plan: &Plan, body: &Body) -> Result<Vec<u8>> {
    let widths: Vec<_> = match body {
        Body::Networks(networks) => {
            networks.iter().flat_map(|network| &network.layers).map(|layer| layer.inputs).collect()
        }
        Body::Search(search) => vec![search.width(), search.units().len()],
    };
    let widest = widths.into_iter().fold(plan.outputs.len().max(plan.bounds().len()), usize::max);
    let cause = match widest > WIDEST_ROW {
        true => {
            format!("it needs {} columns, and a sheet has {}", whole(widest), whole(WIDEST_ROW))
        }
        false => match write(plan, body) {
            Ok(bytes) => return Ok(bytes),
            Err(cause) => cause.to_string(),
        },
    };
    Err(crate::refusal(
        format!("the model does not fit a workbook: {cause}"),
        "export it as c or json",
    ))
}

fn write(plan: &Plan, body: &Body) -> Written<Vec<u8>> {
    let (mut front, mut working) = (Front::new(plan)?, Working::new()?);
    let inputs = front.inputs(&mut working)?;
    let outputs = match body {
        Body::Networks(networks) => models::ensemble(&mut working, plan, networks, &inputs)?,
        Body::Search(search) => models::search(&mut working, plan, search, &inputs)?,
    };
    let (predict, labels) = front.finish(&outputs)?;
    let mut workbook = Workbook::new();
    // A fixed date, so that one model always gives the same bytes.
    let date = ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&date));
    [predict, working.sheet]
        .into_iter()
        .chain(labels)
        .for_each(|sheet| workbook.push_worksheet(sheet));
    workbook.save_to_buffer()
}
