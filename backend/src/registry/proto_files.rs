//! Compiling a Protobuf schema from its text, and never from a file on this machine.

use std::collections::HashMap;

use prost_reflect::prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorProto};
use protox::{
    Compiler, Error,
    file::{File, FileResolver, GoogleFileResolver},
};

use super::{built_in, client::Sources, protobuf::Protobuf};

const ROOT: &str = "weir-root-schema.proto";

#[derive(Clone)]
struct Files(HashMap<String, String>);

pub fn compile(sources: &Sources) -> Result<Protobuf, String> {
    let root = (ROOT.to_owned(), sources.text.clone());
    let files = Files(sources.references.iter().cloned().chain([root]).collect());
    let mut compiler = Compiler::with_file_resolver(files.clone());
    compiler.open_file(ROOT).map_err(|error| error.to_string())?;

    let open = |name: &str| files.open_file(name).map_err(|error| error.to_string());
    let mut file = FileDescriptorProto::from(open(ROOT)?);
    // A schema that is only an `import public` stands for the file that it imports.
    if let ([], [import], [_]) = (&*file.message_type, &*file.dependency, &*file.public_dependency)
    {
        file = open(import)?.into();
    }
    let mut names = HashMap::new();
    index(&file.message_type, file.package(), &[], &mut names);
    let pool = compiler.descriptor_pool();
    let found = |(path, name): (_, String)| Some((path, pool.get_message_by_name(&name)?));
    Ok(Protobuf { messages: names.into_iter().filter_map(found).collect() })
}

/// Numbers the messages as the text has them: without those that are made up for `map<…>`.
fn index(
    all: &[DescriptorProto],
    scope: &str,
    path: &[u64],
    names: &mut HashMap<Vec<u64>, String>,
) {
    let is_written = |one: &&DescriptorProto| !one.options.as_ref().is_some_and(|o| o.map_entry());
    for (message, place) in all.iter().filter(is_written).zip(0..) {
        let name = format!("{scope}.{}", message.name()).trim_start_matches('.').to_owned();
        let path = [path, &[place]].concat();
        index(&message.nested_type, &name, &path, names);
        names.insert(path, name);
    }
}

impl FileResolver for Files {
    fn open_file(&self, name: &str) -> Result<File, Error> {
        let given = self.0.get(name).filter(|_| !name.starts_with("google/protobuf/"));
        let Some(text) = given.cloned().or_else(|| built_in::file(name)) else {
            return GoogleFileResolver::new().open_file(name);
        };
        let mut file = FileDescriptorProto::from(File::from_source(name, &text)?);
        // Options may be defined in files that only a registry has, and few bear on the data.
        (file.options, file.source_code_info, file.service) = Default::default();
        file.extension.iter_mut().for_each(|field| field.options = None);
        file.message_type.iter_mut().for_each(strip_message);
        file.enum_type.iter_mut().for_each(strip_enum);
        Ok(file.into())
    }
}

fn strip_message(message: &mut DescriptorProto) {
    if let Some(options) = &mut message.options {
        options
            .uninterpreted_option
            .retain(|one| one.name.iter().all(|n| n.name_part == "map_entry"));
    }
    message.field.iter_mut().chain(&mut message.extension).for_each(|field| field.options = None);
    message.oneof_decl.iter_mut().for_each(|oneof| oneof.options = None);
    message.extension_range.iter_mut().for_each(|range| range.options = None);
    message.nested_type.iter_mut().for_each(strip_message);
    message.enum_type.iter_mut().for_each(strip_enum);
}

fn strip_enum(values: &mut EnumDescriptorProto) {
    if let Some(options) = &mut values.options {
        options
            .uninterpreted_option
            .retain(|one| one.name.iter().all(|n| n.name_part == "allow_alias"));
    }
    values.value.iter_mut().for_each(|value| value.options = None);
}
