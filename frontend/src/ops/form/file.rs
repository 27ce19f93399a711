//! Fields of several lines, typed, pasted or loaded from a file.

use js_sys::Promise;
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, FileReader, HtmlInputElement};
use weir_shared::{api::MAX_UPLOAD, input::Invalid, text};

use super::{Form, field_id, fields::field};
use crate::ui::{self, Live};

impl Form {
    pub fn lines(
        self,
        name: &'static str,
        label: &'static str,
        hint: &'static str,
        example: &'static str,
    ) -> AnyView {
        field(name, label, hint, self.area(name, "4", example))
    }

    /// Text that is pasted, or loaded from a file and then open to editing.
    pub fn file(
        self,
        name: &'static str,
        label: &'static str,
        hint: &'static str,
        example: &'static str,
    ) -> AnyView {
        let unreadable = RwSignal::new(None::<Invalid>);
        let load = move |event: web_sys::Event| {
            let input: HtmlInputElement = event_target(&event);
            let Some(file) = input.files().and_then(|files| files.get(0)) else { return };
            // So that choosing the same file again, once mended, counts as a change.
            input.set_value("");
            spawn_local(async move {
                let text = read(&file).await;
                if !unreadable.is_disposed() {
                    unreadable.set(text.as_ref().err().cloned());
                    // An earlier text must not pass for the file that could not be read.
                    self.set(name, text.unwrap_or_default());
                }
            });
        };
        let failure = move || match unreadable.get() {
            Some(fault) if self.get(name).is_empty() => ui::failure(&fault.into()),
            _ => ui::nothing(),
        };
        let control = view! {
            {self.area(name, "10", example)}
            <label class="button upload">"Upload a file"<input type="file" on:change=load /></label>
            {Live::new(failure).view()}
        };
        field(name, label, hint, control.into_any())
    }

    fn area(self, name: &'static str, rows: &'static str, example: &'static str) -> AnyView {
        view! {
            <textarea
                id=field_id(name)
                class="name"
                rows=rows
                placeholder=example
                spellcheck="false"
                aria-describedby=field_id(name) + "-hint"
                aria-invalid=move || self.is_at_fault(name)
                prop:value=move || self.get(name)
                on:input=move |event| self.set(name, event_target_value(&event))
            ></textarea>
        }
        .into_any()
    }
}

/// The browser decodes it, as UTF-8 or as a byte-order mark says, which keeps a decoder's tables
/// out of the page.
async fn read(file: &File) -> Result<String, Invalid> {
    let fault = |cause: &str| Invalid::new("file", cause);
    if file.size() > MAX_UPLOAD as f64 {
        let limit = text::bytes(MAX_UPLOAD as u64);
        return Err(fault(&format!("is larger than the limit of {limit}")));
    }
    let text = async {
        let reader = FileReader::new().ok()?;
        let ended = Promise::new(&mut |resolve, _| reader.set_onloadend(Some(&resolve)));
        reader.read_as_text_with_label(file, "UTF-8").ok()?;
        JsFuture::from(ended).await.ok()?;
        reader.result().ok()?.as_string()
    };
    match text.await {
        None => Err(fault("could not be read")),
        Some(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
            Err(fault("is not UTF-8 text; save it as UTF-8"))
        }
        Some(text) => Ok(text),
    }
}
