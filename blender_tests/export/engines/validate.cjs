// Prints the Khronos validator's errors for each file, as JSON. The first argument is its package.
const fs = require("fs");
const path = require("path");

const [validator, ...files] = process.argv.slice(2);
const bytes = (file) => new Uint8Array(fs.readFileSync(file));

async function errorsIn(file) {
  const externalResourceFunction = async (uri) =>
    bytes(path.join(path.dirname(file), decodeURIComponent(uri)));
  const options = { externalResourceFunction, maxIssues: 0 };
  const report = await require(validator).validateBytes(bytes(file), options);
  return report.issues.messages.filter((message) => message.severity === 0);
}

Promise.all(files.map(errorsIn)).then((errors) => console.log(JSON.stringify(errors)));
