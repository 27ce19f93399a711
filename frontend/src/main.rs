//! Weir's page: a thin client of the API, which decides nothing about Kafka by itself.
//!
//! | Module | Job |
//! |---|---|
//! | `address`, `router` | Every address, and moving between them |
//! | `api`, `remote`, `console` | Calls, data that stays fresh, and the session with its event stream |
//! | `key`, `storage` | What the printed link hands over, and what the browser keeps |
//! | `rights` | Why a person may not do something, by the rules in `shared` |
//! | `ui` | Widgets that know no Kafka |
//! | `widgets` | Kafka's things as several pages draw them |
//! | `shell` | What surrounds every page |
//! | `pages` | What can be looked at |
//! | `records` | A topic's records, and those that a review or a group is about |
//! | `ops` | One form for each operation |
//! | `change` | The review and the result, for any plan |

mod address;
mod api;
mod change;
mod console;
mod key;
mod ops;
mod pages;
mod records;
mod remote;
mod rights;
mod router;
mod shell;
mod storage;
mod ui;
mod widgets;

fn main() {
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
    key::receive();
    leptos::mount::mount_to_body(shell::app);
}
