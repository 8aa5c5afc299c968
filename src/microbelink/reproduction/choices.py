"""Valid values of `paper` and `only`, in a module that `--help` can import without NumPy."""

#: For each paper, the `module:function` of each part, in execution order.
PARTS = {
    "mnnmda": {
        "leak": "inputs:compare_similarity_files",
        "table1": "inputs:compare_data_sizes",
        "grid": "sensitivity:run_grid_search",
        "table2": "sensitivity:evaluate_false_links",
        "table3": "comparisons:evaluate_held_out_pairs",
        "table4": "comparisons:evaluate_new_entities",
        "cases": "case_studies:run_case_studies",
    },
    "bmcmda": {
        "network": "network:describe_network",
        "grid": "experiments:run_grid_search",
        "loo": "experiments:run_leave_one_out",
    },
}
