//! What stands at every address until the console can be entered. The address stays as it is, so a
//! link leads where it should once its reader has signed in.

use leptos::{prelude::*, task::spawn_local};
use weir_shared::{
    api::ProblemCode,
    people::{Credentials, SignInOptions},
};

use super::person;
use crate::{
    address::{self, SIGN_IN_ERROR},
    api::Call,
    change::Sender,
    console::console,
    remote::Remote,
    router,
    ui::{self, Cell, Icon, Live, Tone},
};

pub fn view() -> AnyView {
    let console = console();
    let is_known = move || console.person.read().is_some();
    let is_stranger = move || {
        console.problem.read().as_ref().is_some_and(|it| it.code == ProblemCode::Unauthenticated)
    };
    let state = Live::new(move || match &*console.problem.read() {
        Some(problem) if !is_stranger() => ui::failure(problem),
        None if !is_known() => ui::loading(),
        _ => ui::nothing(),
    });
    view! {
        <main class="door">
            <div class="brand">{Icon::LOGO.view()}"weir"</div>
            {state.view()}
            {ui::when(is_stranger, sign_in)}
            {ui::when(is_known, no_role)}
        </main>
    }
    .into_any()
}

fn card(title: &'static str, parts: Vec<AnyView>) -> AnyView {
    document().set_title(&format!("{title} · Weir"));
    view! { <div class="card"><h1>{title}</h1>{parts}</div> }.into_any()
}

fn sign_in() -> AnyView {
    let options = Remote::<SignInOptions>::new(|| Some(Call::get(address::api(&["sign-in"]))));
    options.show(|options| {
        let SignInOptions { password, provider } = (*options.get_untracked()).clone();
        if !password && provider.is_none() {
            return printed_link();
        }
        let error = router::param(SIGN_IN_ERROR);
        let mut parts = vec![Live::new(move || why_here(&error.read())).view()];
        if let Some(provider) = provider {
            let (href, label) = (address::provider_sign_in(), format!("Sign in with {provider}"));
            // With a target, the browser itself follows it.
            let leave = |_| router::set_fragment_aside();
            let link = view! { <a class="button primary" target="_self" href=href on:click=leave>{label}</a> };
            parts.push(link.into_any());
            parts.extend(password.then(|| ui::styled("or", "or").view()));
        }
        let class = if parts.len() > 1 { "button" } else { "button primary" };
        parts.extend(password.then(|| password_form(class)));
        card("Sign in", parts)
    })
}

fn why_here(error: &str) -> Cell {
    let message = match error {
        "" if console().session_ended.get() => {
            let words = "Your session has ended. Sign in to carry on where you were.";
            return ui::aside(Icon::CLOCK, words);
        }
        "" => return ui::nothing(),
        "denied" => "The sign-in was cancelled, or your identity provider refused it.",
        "expired" => "The sign-in took too long, or began in another browser. Try again.",
        "account" => "Weir cannot use this account. Whoever runs Weir finds the cause in its log.",
        _ => "The identity provider did not answer as it should. Try again, or see Weir's log.",
    };
    ui::notice(Tone::Bad, "Not signed in", ui::text(message))
}

fn password_form(class: &'static str) -> AnyView {
    let (console, sender) = (console(), Sender::new());
    let [name, password] = [(); 2].map(|()| RwSignal::new(String::new()));
    let field =
        |label, kind: Option<&'static str>, purpose: &'static str, value: RwSignal<String>| {
            let input = view! {
                <input
                    type=kind
                    name=purpose
                    autocomplete=purpose
                    autocapitalize="off"
                    spellcheck="false"
                    required
                    on:input=move |event| value.set(event_target_value(&event))
                />
            };
            ui::labelled(label, input.into_any())
        };
    let submit = move || {
        let credentials = Credentials { name: name.get().trim().into(), password: password.get() };
        let enter = move |_: &str| {
            router::set_params(&[(SIGN_IN_ERROR, "")]);
            spawn_local(console.connect());
            Ok(())
        };
        sender.call(Call::post(address::api(&["sign-in"]), &credentials), Box::new(enter));
    };
    let parts = vec![
        field("Name", None, "username", name),
        field("Password", Some("password"), "current-password", password),
        sender.failure(),
        ui::submit(class, "Sign in".into(), Signal::derive(move || !sender.busy.get())),
    ];
    ui::form("", "Sign in", parts, Box::new(submit))
}

fn printed_link() -> AnyView {
    let lines = [
        "It carries a token, so that others on this machine cannot use your console.",
        "Once you have opened it in this browser, this page carries on by itself.",
    ];
    card("Open the link that weir serve printed", lines.map(|it| ui::muted(it).view()).into())
}

fn no_role() -> AnyView {
    let Some(person) = console().person.get() else { return ().into_any() };
    let title = match person.access.grants.is_empty() {
        true => "You have no role yet",
        false => "Your roles cover no cluster",
    };
    let who =
        vec![ui::text("You are signed in as "), ui::styled("strong", &*person.name), ui::text(".")];
    let next_step = "Ask whoever runs this console to give that name a role in weir.toml. \
        This page then carries on by itself.";
    let parts = vec![
        ui::group("sentence", who).view(),
        ui::muted(next_step).view(),
        person::sign_out("button", person.via),
    ];
    card(title, parts)
}
