"""Labelled documents, label trees and splits."""
