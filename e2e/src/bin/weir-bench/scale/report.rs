//! The table, printed a line at a time.

use std::fmt;
use std::time::Duration;

pub const HEADINGS: &str =
    "| Work | Weir | Beside it | | Ratio | Target | Result |\n|---|--:|---|--:|--:|---|---|";

pub struct Line<'a> {
    work: String,
    weir: Figure,
    beside: Option<(&'a str, Figure)>,
}

#[derive(Clone, Copy)]
pub enum Figure {
    Millis(f64),
    Mebibytes(f64),
    Kilobytes(f64),
    Count(f64),
}

#[derive(Clone, Copy)]
pub enum Target {
    /// At most so many times what stands beside it.
    Within(f64),
    TimesFaster(f64),
    /// In the unit of Weir's figure.
    AtMost(f64),
    None,
}

impl<'a> Line<'a> {
    pub fn new(work: impl Into<String>, weir: impl Into<Figure>) -> Self {
        Self { work: work.into(), weir: weir.into(), beside: None }
    }

    pub fn beside(self, name: &'a str, figure: impl Into<Figure>) -> Self {
        Self { beside: Some((name, figure.into())), ..self }
    }

    pub fn print(self, target: Target) {
        let Self { work, weir, beside } = self;
        let ratio = beside.map(|(_, other)| weir.value() / other.value());
        let (goal, is_met) = match target {
            Target::Within(most) => (format!("at most {most}×"), ratio.map(|it| it <= most)),
            Target::TimesFaster(least) => {
                (format!("{least}× faster"), ratio.map(|it| 1.0 / it >= least))
            }
            Target::AtMost(most) => {
                (format!("at most {most}{}", weir.unit()), Some(weir.value() <= most))
            }
            Target::None => (String::new(), None),
        };
        let ratio = ratio.map(|ratio| match target {
            Target::TimesFaster(_) if ratio < 1.0 => format!("{:.1}× faster", 1.0 / ratio),
            _ => format!("{ratio:.2}×"),
        });
        let (name, other) = beside.map(|(name, it)| (name, it.to_string())).unwrap_or_default();
        let result = is_met.map_or("", |is_met| if is_met { "met" } else { "**missed**" });
        let ratio = ratio.unwrap_or_default();
        println!("| {work} | {weir} | {name} | {other} | {ratio} | {goal} | {result} |");
    }
}

pub fn print_failure(work: &str, error: &anyhow::Error) {
    println!("| {work} | | | | | | **failed** |");
    eprintln!("{work}: {:.2000}", format!("{error:#}"));
}

impl Figure {
    fn value(self) -> f64 {
        let (Self::Millis(it) | Self::Mebibytes(it) | Self::Kilobytes(it) | Self::Count(it)) = self;
        it
    }

    fn unit(self) -> &'static str {
        match self {
            Self::Millis(_) => " ms",
            Self::Mebibytes(_) => " MiB",
            Self::Kilobytes(_) => " kB",
            Self::Count(_) => "",
        }
    }
}

impl From<Duration> for Figure {
    fn from(time: Duration) -> Self {
        Self::Millis(time.as_secs_f64() * 1000.0)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value();
        let decimals =
            usize::from(value.fract() != 0.0 && value < 1000.0) * (1 + usize::from(value < 10.0));
        write!(f, "{value:.decimals$}{}", self.unit())
    }
}
