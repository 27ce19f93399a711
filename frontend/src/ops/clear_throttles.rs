//! The form for finding and clearing the throttles that no move needs.

use weir_shared::{access::Right, ops::clear_throttles::ClearThrottles};

use super::form::{Choice, FormPage};
use crate::ui::Icon;

pub const FORM: FormPage = FormPage {
    slug: "clear-throttles",
    title: "Clear throttles",
    icon: Icon::ERASER,
    right: Right::Throttle,
    purpose: "A forgotten throttle slows a broker's recovery. The review lists those that no move needs.",
    shortcuts: &[("Find unused throttles", "", "")],
    fields: |form| form.choices("whose", "Which", OWNERS),
    request: |form| Ok(ClearThrottles { only_weirs: form.choice("whose", OWNERS) == "weir" }.into()),
};

const OWNERS: &[Choice] = &[
    Choice::new("any", "All unused throttles", "Whichever tool set them."),
    Choice::new("weir", "Only Weir's", "Put back what was there before its moves."),
];
