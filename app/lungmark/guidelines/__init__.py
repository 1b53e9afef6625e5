"""The clinical rules, as tables: growth, Lung-RADS v2022, Fleischner 2017 and the Brock model."""
