//! What the editor can do.

use std::path::PathBuf;

use serde_json::Value;

use super::uri;

pub struct Client {
    /// Where a buffer without a file looks for its settings.
    pub root: PathBuf,
    pub process: Option<u32>,
    pub reads_markdown: bool,
    /// Without this, an action can only be a command.
    pub reads_actions: bool,
    pub applies_edits: bool,
    pub shows_disabled_actions: bool,
    pub checks_versions: bool,
}

impl Client {
    /// From the parameters of `initialize`. They are read one by one, so that a flaw in the others does no harm.
    pub fn of(params: &Value) -> Self {
        let capability = |path: &str| params["capabilities"].pointer(path).unwrap_or(&Value::Null);
        let root = [&params["workspaceFolders"][0]["uri"], &params["rootUri"]]
            .into_iter()
            .find_map(|name| uri::path(&uri::escape_strays(name.as_str()?).parse().ok()?));
        Self {
            root: root.or_else(|| params["rootPath"].as_str().map(PathBuf::from)).unwrap_or_default(),
            process: params["processId"].as_u64().and_then(|id| id.try_into().ok()),
            reads_markdown: capability("/textDocument/hover/contentFormat/0") == "markdown",
            reads_actions: capability("/textDocument/codeAction/codeActionLiteralSupport").is_object(),
            applies_edits: capability("/workspace/applyEdit") == true,
            shows_disabled_actions: capability("/textDocument/codeAction/disabledSupport") == true,
            checks_versions: capability("/workspace/workspaceEdit/documentChanges") == true,
        }
    }
}
