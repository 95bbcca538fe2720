module.exports = { mode: "development", entry: "./lib/report.js" };
