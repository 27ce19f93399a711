//! The OpenAPI document is one that tools can use.

use std::collections::BTreeSet;

use super::*;

#[test]
fn every_reference_resolves_and_every_path_parameter_is_declared() -> Result<()> {
    let team = Team::shared("")?;
    let document = Person::nobody(&team.scene.console).read("/openapi.json")?;
    let references = references(&document);
    assert!(references.contains("#/components/schemas/Plan"));
    for reference in references {
        let target = reference.strip_prefix('#').and_then(|pointer| document.pointer(pointer));
        assert!(target.is_some(), "{reference} leads nowhere");
    }
    for (route, operation) in operations(&document) {
        let (_, path) = route.split_once(' ').unwrap();
        let named = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let declared = [&document["paths"][path], operation]
            .into_iter()
            .flat_map(|owner| owner["parameters"].as_array().into_iter().flatten())
            .filter(|parameter| parameter["in"] == "path" && parameter["required"] == true)
            .map(|parameter| text(&parameter["name"]));
        assert_eq!(BTreeSet::from_iter(declared), named.collect(), "{route}");
        assert_ne!(text(&operation["summary"]), "");
        let mut statuses = operation["responses"].as_object().into_iter().flatten();
        assert!(
            statuses.any(|(status, _)| status.starts_with(['2', '3'])),
            "{route} never succeeds"
        );
    }
    Ok(())
}

/// Each operation, under a name such as `GET /runs/{id}`.
pub fn operations(document: &Value) -> Vec<(String, &Value)> {
    let paths = document["paths"].as_object().expect("the document has paths");
    let of_path = paths.iter().flat_map(|(path, item)| {
        let methods =
            item.as_object().into_iter().flatten().filter(|(key, _)| *key != "parameters");
        methods.map(move |(method, operation)| {
            (format!("{} {path}", method.to_uppercase()), operation)
        })
    });
    of_path.collect()
}

fn references(value: &Value) -> BTreeSet<&str> {
    match value {
        Value::Array(elements) => elements.iter().flat_map(references).collect(),
        Value::Object(fields) => {
            fields.values().flat_map(references).chain(value["$ref"].as_str()).collect()
        }
        _ => BTreeSet::new(),
    }
}
