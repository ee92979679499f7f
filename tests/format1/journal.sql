BEGIN TRANSACTION;
CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BLOB);
INSERT INTO "blobs" VALUES('9e26bf369911c45c243c684147b23fc9e1dcfcf257d299a1c632016a6fcd33f4',X'7801AB50B05530E4020005360131');
INSERT INTO "blobs" VALUES('4205c4809ab1b080fd32b6bf9640e5feaa6d1b69bf9fa684954ab710157ec141',X'7801AB50B05530E2020005380132');
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT, kind TEXT, step TEXT, pending INTEGER,
    transitions TEXT, folders TEXT, conflicts TEXT, result TEXT, process TEXT);
INSERT INTO "entries" VALUES(1,'d8b32c67a66d4373a09d4d74a7f0976d','edit','call_ef7ef8e2fa48',0,'[["a.py", ["9e26bf369911c45c243c684147b23fc9e1dcfcf257d299a1c632016a6fcd33f4", 420], ["4205c4809ab1b080fd32b6bf9640e5feaa6d1b69bf9fa684954ab710157ec141", 420]]]','[]','[]','"Edited a.py."','null');
INSERT INTO "entries" VALUES(2,'d8b32c67a66d4373a09d4d74a7f0976d','command','call_e4ae61df22e0',0,'[]','[]','[]','"{\"text\": \"x = 2\\nExit code 0.\", \"ok\": true, \"blocked\": false, \"unknown\": false}"','[28734, 1798551850.97]');
CREATE TABLE seen (
    run TEXT, path BLOB, digest TEXT, unread INTEGER, at REAL, PRIMARY KEY (run, path));
INSERT INTO "seen" VALUES('edcc985dca0d4aec86c438d3ff4636fe',X'612E7079','9e26bf369911c45c243c684147b23fc9e1dcfcf257d299a1c632016a6fcd33f4',0,1.79855185051815390584e+09);
INSERT INTO "seen" VALUES('d8b32c67a66d4373a09d4d74a7f0976d',X'612E7079','4205c4809ab1b080fd32b6bf9640e5feaa6d1b69bf9fa684954ab710157ec141',0,1.79855185084501576417e+09);
CREATE TABLE snapshot (id INTEGER PRIMARY KEY, data TEXT);
INSERT INTO "snapshot" VALUES(1,'{"files": {"a.py": ["", "4205c4809ab1b080fd32b6bf9640e5feaa6d1b69bf9fa684954ab710157ec141", 420]}, "folders": ["chroma_db"], "started": 1798551850949394126}');
CREATE INDEX entries_of_run ON entries (run, step);
CREATE INDEX entries_pending ON entries (pending) WHERE pending;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('entries',2);
COMMIT;
PRAGMA user_version = 1;
