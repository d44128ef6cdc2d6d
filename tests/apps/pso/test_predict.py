"""The model file, and `predict`."""
import json
import math
import re

from support import HERE, NEW_FRUIT, ORCHARD, QUICK, ROOT, Case, wave

# Users keep such files for ever, so this one must never be changed.
VERSION_1 = HERE / "samples/version-1.json"


def chance_of_plum(size, colour):
    """What the manual says that the version 1 sample means."""
    x = (size - 10) / 2
    first, second = math.tanh(x - (colour == "green") + (colour == "red")), math.tanh(0.5 * x + 0.25)
    return 1 / (1 + math.exp((0.5 - first) - (first + 2 * second)))


class Predict(Case):
    def chances(self, table):
        return [float(row[2]) for row in self.predict(VERSION_1, self.write(table), "--probabilities")[1:]]

    def assert_chances(self, table, *rows):
        got = self.chances(table)
        self.assertEqual(len(got), len(rows))
        for chance, row in zip(got, rows):
            self.assertAlmostEqual(chance, chance_of_plum(*row), places=5)

    def test_a_version_1_model_still_means_the_same(self):
        self.assert_chances("size,colour\n7,green\n11,red\n", (7, "green"), (11, "red"))
        self.assertEqual(self.predict(VERSION_1, "table.csv"), [["prediction"], ["lime"], ["plum"]])

    def test_a_released_model_predicts_as_it_did(self):
        model, table, predictions = (HERE / f"samples/release-0.1.0.{end}" for end in ("json", "csv", "predictions.csv"))
        self.assertEqual(self.output("predict", model, table), predictions.read_text())

    def test_every_row_gets_a_line(self):
        self.assert_chances("size,colour\n,\n7,green\n\n,\n8,red\n,\n", (10, ""), (7, "green"), (10, ""), (8, "red"), (10, ""))
        table = self.write("order,size,colour\nW1,7,red\nTotal,1,red\nW3,,\n")
        self.assertEqual([row[0] for row in self.predict(VERSION_1, table, "--copy", 1)], ["order", "W1", "Total", "W3"])
        self.train(self.write(wave(30)), *QUICK, "--model", "model.json")
        self.assertEqual(len(self.predict("model.json", self.write('x\n1\n\n2\n""\n\n'))), 1 + 4)

    def test_json_and_a_model_have_standard_output_to_themselves(self):
        self.assertEqual(json.loads(self.output("train", ORCHARD, *QUICK, "--model", "-"))["version"], 2)
        self.refused(2, "standard output", "train", ORCHARD, "--json", "--svg", "-")
        self.refused(2, "standard output", "predict", VERSION_1, ORCHARD, "--json", "--output", "-")
        self.refused(2, "needs a file", "train", ORCHARD, "--checkpoint", "-")

    def test_a_model_is_utf_8_whatever_the_tables_encoding(self):
        table = self.write(("größe,art\n" + "".join(f"{i}.5,{'äö'[i > 4]}\n" for i in range(10))).encode("cp1252"))
        self.train(table, "--steps", 100, "--decay", 0.2, "--model", "model.json", "--encoding", "Windows-1252")
        self.assertEqual(self.predict("model.json", table, "--encoding", "Windows-1252")[1], ["ä"])

    def test_columns_are_matched_by_name_or_else_by_order(self):
        for table in ["Colour;other;SIZE\nRed;x;9,5\n", "1,9.5,plum,red\n", "1,9.5,red\n", "9.5,red\n"]:
            with self.subTest(table):
                self.assert_chances(table, (9.5, "red"))

    def test_gaps_and_unknown_categories_are_told(self):
        self.assert_chances("size,colour\nNA,red\n8,blue\n8,?\n", (10, "red"), (8, ""), (8, ""))
        self.assertIn("table.csv:3: the model does not know 'blue'", self.messages)
        self.assertIn("1 gap in 'size'", self.messages)

    def test_a_table_that_does_not_fit_is_refused(self):
        for table, words in [("weight,colour\n1,red\n2,red\n", "table.csv:1: the model needs a column 'size'"),
                             ("size,colour\n1,red\nbig,red\n", "table.csv:3: 'big' is not a finite number"),
                             ("1,2,3,4,5\n", "there are 5 columns"), ("size,colour\n", "no row of data")]:
            self.refused(1, words, "predict", VERSION_1, self.write(table))

    def test_a_saved_model_repeats_the_training_figures(self):
        for table, figure in (ORCHARD, "accuracy"), (self.write(wave(90)), "r2"):
            trained = self.train(table, *QUICK, "--holdout", 0, "--hidden", "5,4", "--activation", "leaky-relu",
                                 "--model", "model.json")
            predicted = json.loads(self.output("predict", "model.json", table, "--json"))
            self.assertAlmostEqual(predicted[figure], trained[f"training_{figure}"], places=12)
        for (text,), value in zip(self.predict("model.json", table)[1:], predicted["predictions"]):
            self.assertAlmostEqual(float(text), value, places=3)

    def test_folds_save_a_net_on_all_rows(self):
        result = self.train(ORCHARD, "--steps", 100, "--particles", 32, "--decay", 0.2, "--folds", 2, "--model", "model.json")
        self.assertEqual(result["model_rows"], 180)
        self.output("predict", "model.json", NEW_FRUIT, "--copy", "id", "--output", "out.csv")
        lines = self.read("out.csv").splitlines()
        self.assertEqual((lines[0], len(lines)), ("id,prediction", 7))
        self.assertEqual(lines[3:5], ["F183,Winter", "F184,Harvest"])

    def test_the_manual_shows_real_output(self):
        """Figures depend on the instruction set, so they are compared with a tolerance, after a shorter run."""
        def without_figures(text):
            return re.sub(r"(?m)^Device.*| *\d[\d.]*", "#", text)

        page = (ROOT / "docs/programs/pso.md").read_text(encoding="utf-8")
        commands, shown = re.search(r"```sh\n(.*?)```\n```text\n(.*?)```", page, re.S).groups()
        (self.folder / "apps").symlink_to(ROOT / "apps")
        train, predict = (line.split()[1:] for line in commands.splitlines() if "ferry-pso" in line)
        printed = self.output(*train, "--steps", 20, "--particles", 8) + self.output(*predict)
        self.assertEqual(printed.splitlines()[:7], shown.splitlines()[:7])
        self.assertEqual(without_figures(printed.split("id,")[0]), without_figures(shown.split("id,")[0]))

        printed = self.output(*train, "--decay", 0.14) + self.output(*predict)
        self.assertEqual(printed.splitlines()[-7:], shown.splitlines()[-7:])
        for figure in r"Training  accuracy ([\d.]+)", r"rows: accuracy ([\d.]+)", r"macro F1 ([\d.]+)":
            self.assertAlmostEqual(float(re.search(figure, printed)[1]), float(re.search(figure, shown)[1]), delta=0.04)

    def test_labels_stay_text(self):
        labels = ['a "b", c', "=1+1", "größer\nals"]
        table = self.write([["x", "label"]] + [[i % 3 + i / 100, labels[i % 3]] for i in range(30)])
        self.train(table, "--steps", 200, "--decay", 0.2, "--model", "model.json")
        self.assertEqual(self.predict("model.json", table)[1:4], [[labels[0]], ["'=1+1"], [labels[2]]])

    def test_a_damaged_model_is_refused_by_name(self):
        table, good = self.write("size,colour\n7,green\n"), VERSION_1.read_text()
        for old, new, words in [('"version": 1', '"version": 3', "has version 3"),
                                ("ferry-pso model", "other", "not a model"),
                                ('"layers"', "\nlayers", "model.json:13: the model is damaged"),
                                ('"deviation": 2', '"deviation": "2"', "inputs[0].deviation must be a number"),
                                ('"column": 4', '"column": 5', "inputs[1].column must be"),
                                ('"green"', "7", "inputs[1].categories must be texts"),
                                ('"plum"]', '"plum", "fig"]', "layers[1].biases must be one for each class"),
                                ("tanh", "swish", "activation must be"),
                                ("[0.5, 0, 0]", "[0.5, 0]", "layers[0].weights must be rows"),
                                ("[-1, 0], ", "", "layers[1].weights must be a row for each bias"),
                                ("0.25", "1e99", "layers[0].biases must be finite")]:
            with self.subTest(words):
                self.refused(1, words, "predict", self.write(good.replace(old, new), "model.json"), table)
        self.refused(1, "not a model", "predict", table, VERSION_1)
