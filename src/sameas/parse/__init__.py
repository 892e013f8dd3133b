"""Text as people write it becomes text and numbers that can be compared.

Every function takes a String Series, which may be empty or hold nulls, and answers in the same length and order.
Pass the distinct values of one whole column: some spellings can only be told apart by the company they keep.
"""
