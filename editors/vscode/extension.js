const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("teamsmith").get("path"), args: ["lsp"] };
  client = new LanguageClient("teamsmith", server, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "mission" })),
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
