//! A seeded sample of the fault drill. `./dev drill` runs more of it.

use anyhow::Result;
use clap::Parser;
use weir_e2e::drill::{Drill, Fault};

#[test]
fn every_guarantee_holds_through_a_sample_of_faults() -> Result<()> {
    let report = Drill::parse_from(["drill", "--faults", "40", "--seed", "1"]).run()?;
    assert!(report.has_passed(), "{report}");
    assert!(Fault::all().all(|fault| report.fired(fault) > 0), "{report}");
    Ok(())
}
