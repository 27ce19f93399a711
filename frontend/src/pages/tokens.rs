//! API tokens, for scripts and for the command line's `--console`.

use leptos::prelude::*;
use weir_shared::{
    api::{Page, Problem},
    input::Invalid,
    people::{ApiToken, IssuedToken, NewToken},
};

use crate::{
    address,
    api::{self, Call},
    change::Sender,
    console::{cluster, console},
    remote::Remote,
    ui::{self, Cell, Column, Copyable, Draw, Frame, Live, Row, Table, Tone},
};

pub const TITLE: &str = "API tokens";

const COLUMNS: &[Column] = &[
    Column::text("Name"),
    Column::text("Owner"),
    Column::text("Created").minor(),
    Column::text("Expires"),
    Column::text("Last used"),
    Column::figure("Action"),
];

#[derive(Clone, Copy)]
struct Tokens {
    sender: Sender,
    changed: Trigger,
    /// The one that was just made. Its secret is nowhere else.
    issued: RwSignal<Option<IssuedToken>>,
}

pub fn page() -> AnyView {
    let tokens =
        Tokens { sender: Sender::new(), changed: Trigger::new(), issued: RwSignal::new(None) };
    let list = Remote::<Page<ApiToken>>::new(move || {
        tokens.changed.track();
        Some(Call::get(address::api(&["tokens"])))
    });
    let table = list.show(move |page| {
        let total = Signal::derive(move || page.get().items.len());
        let rows = move |range| {
            let page = page.get();
            let shown: &[ApiToken] = page.items.get(range).unwrap_or_default();
            shown.iter().map(|token| tokens.row(token)).collect()
        };
        let table = Table::new(TITLE, COLUMNS).cards();
        table
            .or_else(|| ui::empty("You have no tokens", "Create one above."))
            .paged(total, Box::new(rows))
    });
    let purpose = "A token acts as you, with the roles that you have when it is used. It cannot approve your own plans.";
    let parts = vec![
        ui::muted(purpose).view(),
        tokens.form(),
        tokens.sender.failure(),
        Live::new(move || tokens.issued.read().as_ref().map_or_else(ui::nothing, secret)).view(),
        table,
    ];
    Frame::new(TITLE).around(parts.into_any())
}

impl Tokens {
    fn form(self) -> AnyView {
        let (name, days) = (RwSignal::new(String::new()), RwSignal::new("30".to_owned()));
        let show = move |text: &str| {
            self.issued.set(Some(api::parse(text)?));
            name.set(String::new());
            self.changed.notify();
            Ok(())
        };
        let create = move || match days.get().trim().parse() {
            Ok(days) => {
                let call =
                    Call::post(address::api(&["tokens"]), &NewToken { name: name.get(), days });
                self.sender.call(call, Box::new(show));
            }
            Err(_) => {
                self.sender.problem.set(Some(Invalid::new("days", "is not a whole number").into()))
            }
        };
        let ready =
            Signal::derive(move || !name.read().trim().is_empty() && !self.sender.busy.get());
        let parts = vec![
            ui::entry("Name", "What it is for, such as nightly-reset", name),
            ui::entry("Days valid", "", days),
            ui::submit("button primary", "Create token".into(), ready),
        ];
        ui::form("new-token", "New token", parts, Box::new(create))
    }

    fn row(self, token: &ApiToken) -> Row {
        let is_over = token.expires_at <= console().now.get();
        Row::new(vec![
            ui::styled("strong", &token.name),
            ui::text(&*token.owner),
            ui::time(token.created_at.0),
            if is_over {
                ui::badge(Tone::Warning, "expired")
            } else {
                ui::time(token.expires_at.0)
            },
            token.last_used_at.map_or_else(|| ui::muted("never"), |at| ui::time(at.0)),
            Revoke { id: token.id.clone(), tokens: self }.cell(),
        ])
    }

    fn revoke(self, id: String) {
        let call = Call::act(&["tokens", &id, "revoke"]);
        let forget = move |_: &str| -> Result<(), Problem> {
            self.issued.write().take_if(|issued| issued.token.id == id);
            self.changed.notify();
            Ok(())
        };
        self.sender.call(call, Box::new(forget));
    }
}

fn secret(IssuedToken { token, secret }: &IssuedToken) -> Cell {
    let url = address::absolute(address::base().trim_end_matches('/'));
    let usage = format!("WEIR_TOKEN=… weir runs list --console {url} --cluster {}", cluster());
    let heading = format!("Copy the token for {} now. Weir cannot show it again.", token.name);
    ui::group(
        "commands issued active",
        vec![
            ui::styled("strong", heading),
            Copyable { label: "Copy the token", lines: vec![secret.clone()] }.cell(),
            ui::fact(
                "Send it as Authorization: Bearer TOKEN, or give it to the command line",
                Copyable { label: "Copy the command", lines: vec![usage] }.cell(),
            ),
        ],
    )
}

struct Revoke {
    id: String,
    tokens: Tokens,
}

impl PartialEq for Revoke {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Draw for Revoke {
    /// It asks once more, since whatever uses the token stops working.
    fn draw(&self) -> AnyView {
        let (id, tokens) = (self.id.clone(), self.tokens);
        let revoke = Box::new(move || tokens.revoke(id.clone()));
        ui::block(
            "inline",
            vec![ui::twice("Revoke", "Revoke for good", tokens.sender.busy.into(), revoke)],
        )
    }
}
