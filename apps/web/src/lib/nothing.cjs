// Stands in for a whole module that the page never calls. As CommonJS, it need not name what that exports.
module.exports = {};
