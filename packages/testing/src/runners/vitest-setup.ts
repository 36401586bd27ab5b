import { afterAll, beforeEach } from "vitest";
import { assertNoBackgroundErrors } from "../background-errors.ts";
import { dropCreatedDatabases } from "../shared-cluster.ts";
import { TestServer } from "../test-server.ts";

TestServer.isShortLived = true;

// Clean-ups run in the reverse of their order, so these come after all of a file's own.
beforeEach(({ onTestFinished }) => onTestFinished(assertNoBackgroundErrors));
afterAll(() => dropCreatedDatabases().finally(assertNoBackgroundErrors));
